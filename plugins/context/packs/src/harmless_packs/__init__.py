"""Context packs: named sets of a project's documents, composed for a situation."""

from harmless_hookspecs import (
    Event,
    HistoryChanged,
    Notice,
    Opening,
    Option,
    Place,
    Record,
    Section,
    Session,
    Settings,
    StateKey,
    hookimpl,
    when,
)

from .composing import profile
from .giving import GIVEN, Given, give, text_for
from .manifest import PackError, pack_names

__all__ = ["PackError", "pack_names", "profile", "text_for"]

_PROBLEM = StateKey[str]("packs.problem", str, str, "process")


class PackSettings(Record, frozen=True):
    name: str = ""


@hookimpl
def register_settings() -> list[Settings]:
    # A pack is the project's own text, as AGENTS.md is, and can lead nowhere else.
    return [Settings("packs", PackSettings, safe_keys=("name",))]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--pack", "packs.name", "A context pack; see `harmless context list`.", "NAME")]


@hookimpl(trylast=True)  # After the guards, which say what may be read.
@when(setting="packs.name")
async def session_opened(session: Session, how: Opening) -> None:
    name = session.harness.settings(PackSettings).name
    by_flag = session.harness.source_of("packs.name") == "flag"
    if not name or how == "child" or not (how == "new" or by_flag):
        return
    try:
        await give(session, name)
    except PackError as error:
        if by_flag:
            raise
        session.emit(Notice(f"The setting packs.name is ignored. {error}"))


@hookimpl
@when(state=GIVEN, child=False)
async def register_context(session: Session) -> list[Section]:
    if not (given := session.state(GIVEN).get()):
        return []
    text = problem = ""
    try:
        text = await text_for(session, given.name, given.situation)
    except PackError as error:
        problem = f"The model does not get the pack {given.name}. {error}"
    if problem and problem != session.state(_PROBLEM).get():
        session.emit(Notice(problem))
    session.state(_PROBLEM).set(problem)
    text = text and f"From the project's context pack {given.name!r}:\n\n{text}"
    return [Section("pack", text, Place.INSTRUCTIONS + 21)]


@hookimpl
@when(state=GIVEN, event=HistoryChanged)
def on_event(session: Session, event: Event) -> None:
    if event == HistoryChanged("compaction") and (given := session.state(GIVEN).get()):
        session.state(GIVEN).set(Given(given.name, "post-compaction"))
