"""`/style` and `harmless style`."""

import click

from harmless_hookspecs import Choice, CommandContext, OutputStyle, Question, printable

from .choosing import DEFAULT, FOLDER, STYLE, all_styles, choose, find_style


@click.command()
@click.argument("words", nargs=-1, metavar="[NAME | default | list | show NAME]")
@click.option("--save", is_flag=True, help="Also use it for new sessions.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for list and show.")
@click.pass_obj
async def style(context: CommandContext, words: tuple[str, ...], save: bool, as_json: bool) -> None:
    """Choose the session's output style, or list the styles."""
    current = context.session.state(STYLE).get() if context.session else None
    if words == ("list",) or (not words and (as_json or not context.session)):
        await _list(context, current, as_json)
    elif words[:1] == ("show",):
        shown = await find_style(context.harness, " ".join(words[1:])) if words[1:] else current
        text = printable(shown.text) if shown else "The default style adds no text."
        context.show(shown, text, as_json=as_json)
    elif words:
        await _switch(context, " ".join(words), save)
    elif picked := await _pick(context, current):
        await _switch(context, picked, save)
    else:
        context.print(f"The output style is still {current.name if current else DEFAULT}.")


async def _switch(context: CommandContext, name: str, save: bool) -> None:
    chosen = await find_style(context.harness, name)
    name = chosen.name if chosen else DEFAULT
    if context.session or not save:
        choose(context.require_session(), chosen)
        context.print(f"The output style is now {name}.")
    if save:
        path = context.harness.save_setting("styles.name", name)
        context.print(f"New sessions start with the style {name}: saved in {path}.")


async def _pick(context: CommandContext, current: OutputStyle | None) -> str:
    styles = await all_styles(context.harness)
    if not (styles or current):
        context.print(_how_to_add(context))
        return ""
    choices = (
        Choice(DEFAULT, DEFAULT, note="No style"),
        *(Choice(s.name, s.name, note=s.description, detail=s.text) for s in styles.values()),
    )
    default = current.name if current and current.name in styles else DEFAULT
    answer = await context.ask(Question("Which output style?", choices, default=default))
    return answer.choice.key if answer.choice else answer.text


async def _list(context: CommandContext, current: OutputStyle | None, as_json: bool) -> None:
    styles = list((await all_styles(context.harness)).values())
    active = current.name if current else None
    rows = [
        {"name": s.name, "description": s.description, "path": s.path, "active": s.name == active}
        for s in styles
    ]
    width = max((len(s.name) for s in styles), default=0)
    lines = [
        f"{'*' if s.name == active else ' '} {s.name:<{width}}  {s.description[:100] or s.path}"
        for s in styles
    ]
    context.show(rows, printable("\n".join(lines)) or _how_to_add(context), as_json=as_json)


def _how_to_add(context: CommandContext) -> str:
    return (
        f"There are no output styles. Write one as {context.harness.config_dir / FOLDER}/NAME.md."
    )
