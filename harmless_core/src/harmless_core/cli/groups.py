"""What commands have in common: a group that lists when it is typed alone, and `--json`."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import click

from harmless_hookspecs import CommandContext

from ..harness import Harness

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def kernel_of(context: CommandContext) -> Harness:
    assert isinstance(context.harness, Harness)
    return context.harness


class ListingGroup(click.Group):
    """With no verb it runs `default`. Flags go to the verb: `mcp --json` is `mcp list --json`."""

    def __init__(self, *arguments: Any, default: Sequence[str] = ("list",), **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._default = default
        self.epilog = self.epilog or f"With no command, it runs `{' '.join(default)}`."

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = list(takewhile(lambda word: word.startswith("-"), args))
        rest = args[len(flags) :]
        if ctx.resilient_parsing or set(flags) & set(ctx.help_option_names):  # Completion, help
            return super().parse_args(ctx, args)
        if rest and (not flags or rest[0] in self.commands):
            return super().parse_args(ctx, [rest[0], *flags, *rest[1:]])
        return super().parse_args(ctx, [*self._default, *args])
