"""Where edits across files come from: a file, a renaming, or the model."""

import re
from collections.abc import Sequence

import msgspec

from harmless_hookspecs import ConfigError, HarmlessError, Session
from harmless_tree import Selection, Tree

from .calling import failure
from .proposals import Proposal, patch_tool, preview
from .values import Hunk

_MOST_BYTES = 5_000_000
_MOST_FILES = 500
_DRAFTS = 3
_READING_TOOLS = ("read_file", "list_dir", "grep", "glob")
_PATCH = re.compile(r"^\*\*\* Begin Patch\b.*^\*\*\* End Patch", re.MULTILINE | re.DOTALL)
_REQUEST = (
    "Work out this refactoring: {goal}\n\nRead all that it touches, callers and tests too. You "
    "cannot edit. End with one patch that makes the whole change, as plain text in your reply:\n"
    "{grammar}\nIf it cannot be done, say why and give no patch."
)


async def from_file(session: Session, name: str) -> Proposal:
    with await session.files.open(session.resolve(name)) as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise ConfigError(f"{name} is over {_MOST_BYTES // 10**6} MB. Split it.")
    try:
        text = data.decode("utf-8-sig")
        if text.lstrip().startswith("***"):
            return {"patch": text}
        hunks = msgspec.json.decode(text, type=list[Hunk])
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f"{name} cannot be read: {error}. It must hold a patch that starts with `*** Begin "
            'Patch`, or JSON: [{"path": ..., "old_string": ..., "new_string": ...}].'
        ) from None
    if not hunks:
        raise ConfigError(f"{name} holds no edits.")
    return {"hunks": msgspec.to_builtins(hunks)}


async def from_renaming(session: Session, old: str, new: str, places: Sequence[str]) -> Proposal:
    if old == new or not (old.strip() and new.strip()):
        raise ConfigError("--rename takes two different names, such as --rename total net_total.")
    word = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)")
    texts: dict[str, str] = {}
    for place in places or ["."]:
        tree = Tree(session, place, Selection([]))
        async for batch in tree.batches():
            for name in batch:
                if word.search(text := await _text_with(session, tree.shown(name), old)):
                    texts[tree.shown(name)] = text
            if len(texts) > _MOST_FILES:
                raise ConfigError(f"{old!r} is in over {_MOST_FILES} files. Name fewer folders.")
    if not texts:
        raise HarmlessError(f"No file has the whole word {old!r}.")
    hunks = [Hunk(name, text, word.sub(lambda _: new, text)) for name, text in texts.items()]
    return {"hunks": msgspec.to_builtins(hunks)}


async def _text_with(session: Session, name: str, word: str) -> str:
    """Nothing, for a file that lacks the word, is not text or is not to be read."""
    path = session.resolve(name)
    with await session.files.open(path) as file:
        data = file.read(_MOST_BYTES + 1)
    if word.encode() not in data or b"\0" in data or not await session.files.may_read(path):
        return ""
    try:
        if len(data) <= _MOST_BYTES:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise HarmlessError(
        f"Nothing was changed, because {name} is over {_MOST_BYTES // 10**6} MB or is not UTF-8. "
        "Name the files and folders to rename in."
    )


async def from_model(session: Session, goal: str) -> Proposal:
    """A child that can only read writes the patch, and is told if it does not fit."""
    description = (await patch_tool(session)).description
    request = _REQUEST.format(goal=goal, grammar=description[description.find("***") :])
    child = await session.child(title=f"Refactor: {goal}"[:80], tools=_READING_TOOLS)
    try:
        for _ in range(_DRAFTS):
            turn = await child.prompt(request)
            if turn.outcome != "done":
                raise failure(f"No file was changed. {turn.error or ''}".strip(), turn.exit_code)
            if not (patch := _PATCH.search(turn.text)):
                raise HarmlessError(f"The model gave no patch. It said: {turn.text}")
            try:
                await preview(session, {"patch": patch[0]})
            except HarmlessError as error:
                request = f"{error}\nGive the whole patch again."
                problem = error
            else:
                return {"patch": patch[0]}
    finally:
        await child.close()
    raise HarmlessError(f"None of the model's {_DRAFTS} patches fitted. {problem}")
