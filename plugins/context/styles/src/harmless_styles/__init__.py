"""Output styles: a role, tone and format for a whole session."""

from pathlib import Path

from harmless_assets import AssetHooks, Foreign, claude_home
from harmless_hookspecs import (
    ConfigError,
    Harness,
    Notice,
    Opening,
    Option,
    OutputStyle,
    Place,
    Record,
    Section,
    Session,
    Settings,
    hookimpl,
    when,
)

from .choosing import STYLE, choose, find_style, read_styles

__all__ = ["choose", "find_style"]


class StyleSettings(Record, frozen=True):
    name: str = ""


@hookimpl
def register_hookspecs() -> list[object]:
    return [AssetHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("styles", StyleSettings, safe_keys=("name",))]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--style", "styles.name", "The output style; see `harmless style list`.", "NAME")
    ]


@hookimpl
async def register_output_styles(harness: Harness) -> list[OutputStyle]:
    return await read_styles(harness)


@hookimpl
@when(setting="styles.name")
async def session_opened(session: Session, how: Opening) -> None:
    harness = session.harness
    name = harness.settings(StyleSettings).name
    by_flag = harness.source_of("styles.name") == "flag"
    if not ((how == "new" and name) or (how == "resume" and by_flag)):
        return
    try:
        choose(session, await find_style(harness, name))
    except ConfigError as error:
        if by_flag:
            raise
        session.emit(Notice(f"The setting styles.name is ignored. {error}"))


@hookimpl
@when(state=STYLE)
def register_context(session: Session) -> list[Section]:
    if not (style := session.state(STYLE).get()):
        return []
    text = f"Write in the output style {style.name!r}:\n\n{style.text}"
    return [Section("output style", text, Place.STYLE)]


@hookimpl(optionalhook=True)
async def list_foreign(harness: Harness) -> list[Foreign]:
    paths = (Path(style.path) for style in await read_styles(harness))
    theirs = (path for path in paths if ".claude" in path.parts or claude_home() in path.parents)
    return [Foreign(path, "", True, "a style for /style") for path in theirs]


@hookimpl(optionalhook=True)
@when(state=STYLE)
def status_items(session: Session) -> list[str] | None:
    style = session.state(STYLE).get()
    return [f"style {style.name}"] if style else None
