"""Giving a pack to a session."""

from asyncio import to_thread
from pathlib import Path

from harmless_hookspecs import Session, StateKey, Value

from .composing import profile
from .manifest import Pack, PackError


class Given(Value, frozen=True):
    name: str
    situation: str = "fresh"


GIVEN = StateKey[Given | None]("packs.given", Given | None, lambda: None)


async def give(session: Session, name: str) -> str:
    """Returns what the user should know. Both situations are checked now, not at a compaction."""
    pack = await to_thread(Pack, session.harness.project, name)
    situations = [each for each in ("fresh", "post-compaction") if each in pack.manifest.situations]
    if not situations:
        raise PackError(f"{pack.shown} has nothing for a session. Add `# fresh` and its pieces.")
    for situation in situations:
        await text_for(session, name, situation)
    if (given := session.state(GIVEN).get()) is None or given.name != name:
        session.state(GIVEN).set(Given(name))
    return f"The model gets the pack {name}: its {' and its '.join(situations)} pieces."


async def text_for(session: Session, name: str, situation: str) -> str:
    """A situation's pieces, or else the `fresh` ones, if the model may have them and has room."""
    project = session.harness.project
    declared = (await to_thread(Pack, project, name)).manifest.situations
    if not (found := next((each for each in (situation, "fresh") if each in declared), None)):
        return ""
    made = await to_thread(profile, project, name, found)
    for piece in made.pieces:
        if not await session.files.may_read(Path(piece.path)):
            raise PackError(
                f"The pack {name} holds {piece.ref}, which your rules keep from the model. "
                "Take it out of the pack, or change the rule."
            )
    # No compaction could make room, since the pack is part of the system prompt.
    if (window := (await session.model()).info.context_window) and made.tokens > window // 2:
        raise PackError(
            f"The {found} pieces of {name} take {made.tokens:,} tokens, over half of the model's "
            f"window. See `harmless context profile {name} {found}`, and use fewer."
        )
    return made.text
