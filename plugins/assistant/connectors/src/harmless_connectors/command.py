"""`harmless connectors`, and the groups to which other plugins add their services."""

# mypy: disable-error-code="empty-body"

import textwrap
from collections.abc import Iterable, Mapping

import click
import msgspec

from harmless_hookspecs import CommandContext, Harness, Record, Session, did_you_mean, hookspec
from harmless_plumbing import Shown, Verb


@hookspec
def list_connectors(
    harness: Harness, session: Session | None, start: bool
) -> Iterable[Mapping[str, object]]:
    """Rows for `harmless connectors`: `name`, `kind`, `status`, and perhaps `detail` and `tools`.

    `session` is the one in which the command was typed. Only with `start` may a server be
    started or contacted, to learn its tools.
    """


class Connector(Record, frozen=True):
    name: str
    kind: str
    status: str
    detail: str = ""
    tools: tuple[str, ...] = ()


class _Services(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].lower() not in self.commands:
            advice = did_you_mean(args[0], self.commands) or (
                " If it is an extra, such as google, install Harmless with it: "
                "pip install '/path/to/harmless[google]'."
            )
            ctx.fail(f"No loaded plugin offers {args[0]!r:.100}.{advice}")
        return super().resolve_command(ctx, [args[0].lower(), *args[1:]])


channel = _Services("channel", help="Talk to Harmless through a chat service.")
connect = _Services("connect", help="Connect an account, such as Google, to this identity.")
disconnect = _Services("disconnect", help="Forget a connected account.")


@click.command(cls=Verb)
@click.option("--no-start", is_flag=True, help="Start no MCP server to learn its tools.")
async def connectors(context: CommandContext, no_start: bool) -> Shown:
    """List the accounts, channels and MCP servers, with the tools that each gives the model."""
    harness = context.harness
    answers = await harness.hooks.collect(
        "list_connectors", harness=harness, session=context.session, start=not no_start
    )
    rows = []
    for row in (row for answer in answers for row in answer):
        try:
            found = msgspec.convert(row, Connector)
        except msgspec.ValidationError as error:
            harness.warn(f"A plugin gave list_connectors a row that was left out: {error}")
        else:
            rows.append(msgspec.structs.replace(found, detail=harness.scrub(found.detail)))
    rows.sort(key=lambda row: (row.status == "off", row.kind, row.name))
    width = max((len(row.name) for row in rows), default=0)
    text = "\n".join(_lines(row, width) for row in rows) or "Nothing is connected."
    return Shown(rows, text)


def _lines(row: Connector, width: int) -> str:
    heading = f"{row.name:<{width}}  {row.kind:<7}  {row.status:<10}  {row.detail}".rstrip()
    tools = textwrap.wrap(", ".join(row.tools), 76, break_long_words=False, break_on_hyphens=False)
    return "\n    ".join([*heading.splitlines(), *tools])
