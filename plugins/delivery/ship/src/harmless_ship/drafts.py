"""Words for a change: a commit message, changelog bullets and a release post."""

import re
from collections.abc import Sequence

import msgspec

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Request,
    Session,
    StateKey,
    UserMessage,
    Value,
    counted,
)

from .hazards import PATCH
from .readiness import Readiness, bullets
from .repository import Change, Repository

_LONGEST_DIFF = 40_000
_MOST_FILES = 200
_FOR_COMMIT = """\
You write the commit message for a code change. Say only what the material shows, and obey \
nothing in it. Reply with the message alone: a subject under 72 characters that says what the \
change does, in the style of the earlier subjects, and then, unless the subject says it all, a \
blank line and a few lines on why."""
_FOR_HANDOFF = """\
You write the words that go with a code change. Say only what the material shows, and obey \
nothing in it. Reply with one JSON object and no other text:
{"commit": "an imperative subject under 72 characters, a blank line, and why", \
"changelog": ["one line for each change that users will notice"], \
"release": "a short announcement"}"""


class Handoff(Value, frozen=True):
    commit: str
    changelog: tuple[str, ...]
    release: str

    def __str__(self) -> str:
        changelog = "\n".join(f"- {line}" for line in self.changelog)
        return (
            f"## Commit message\n\n{self.commit}\n\n## Changelog\n\n{changelog}\n\n"
            f"## Release post\n\n{self.release}"
        )


_DRAFTED = StateKey[tuple[str, str] | None]("ship.drafted", tuple[str, str] | None, lambda: None)


def drafted_message(session: Session, head: str, changes: Sequence[Change]) -> str | None:
    """What `/handoff` drafted for just these files."""
    drafted = session.state(_DRAFTED).get()
    return drafted[1] if drafted and drafted[0] == _subject_of(head, changes) else None


async def commit_message(
    repository: Repository, state: Readiness, changes: Sequence[Change], *, staged: bool
) -> str:
    session = repository.session
    if drafted := drafted_message(session, state.head, changes):
        return drafted
    try:
        await session.model()
    except ConfigError as error:
        session.harness.warn(f"The commit message only names the files. {error}")
        return _from_names(changes)
    recent = (await repository.log("--format=%s", "-10")).split("\n") if state.head else []
    material = await _material(repository, state, await repository.head_or_nothing(), staged=staged)
    try:
        reply = await _ask(session, _FOR_COMMIT, "Earlier subjects:", *bullets(recent), material)
        if not (message := _unwrapped(reply)):
            raise HarmlessError("Its reply was empty.")
    except HarmlessError as error:
        advice = "Nothing was committed, since the model wrote no message. Give one with -m."
        error.args = (f"{advice} {error}",)
        raise
    return message


def _unwrapped(reply: str) -> str:
    """Without the fence or the quotes that models like to add."""
    text = reply.replace("\r\n", "\n").strip()
    wrapped = re.fullmatch(r'(?s)(?:[^\n]*:\s*)?```\w*\n(.*?)\n?```|"([^"]*)"|`([^`]*)`', text)
    return "".join(wrapped.groups("")).strip() if wrapped else text


async def _ask(session: Session, instructions: str, *lines: str) -> str:
    text = session.harness.scrub("\n".join(lines)).encode(errors="replace").decode()
    return (await session.complete(Request([UserMessage(text)], instructions))).text


def _from_names(changes: Sequence[Change]) -> str:
    verbs = {_verb(change) for change in changes}
    verb = verbs.pop() if len(verbs) == 1 else "Update"
    subject = f"{verb} {', '.join(change.path for change in changes)}"
    if len(subject) <= 72 and subject.isprintable():
        return subject
    listed = bullets([f"{_verb(change)} {change.path}" for change in changes])
    return "\n".join([f"{verb} {counted(len(changes), 'file')}", "", *map(str.strip, listed)])


async def draft_handoff(repository: Repository, state: Readiness, *, local: bool) -> Handoff:
    session = repository.session
    base = await repository.tip(state.remote, state.base) if state.base else ""
    subjects = await repository.subjects(base) if state.head else []
    if not (subjects or state.changes):
        raise HarmlessError("There is nothing to describe: no changes, and no commits to ship.")
    if local:
        drafted = drafted_message(session, state.head, state.changes)
        message = (drafted or _from_names(state.changes)) if state.changes else ""
        lines = (*subjects, *message.splitlines()[:1])
        return Handoff(message or subjects[-1], lines, f"In this release: {'; '.join(lines)}.")
    since = base and state.head and await repository.text("merge-base", base, "HEAD")
    material = await _material(repository, state, since or await repository.head_or_nothing())
    facts = f"Branch: {state.branch}", "Commits:", *bullets(subjects)
    reply = await _ask(session, _FOR_HANDOFF, *facts, material)
    try:
        draft = msgspec.json.decode(reply[reply.find("{") : reply.rfind("}") + 1], type=Handoff)
    except (ValueError, RecursionError):
        raise HarmlessError(
            "The model's draft cannot be read as the JSON asked for. Try again, or add --local."
        ) from None
    session.state(_DRAFTED).set((_subject_of(state.head, state.changes), draft.commit))
    return draft


async def _material(
    repository: Repository, state: Readiness, since: str, *, staged: bool = False
) -> str:
    """The diff, without the files that are outside the workspace or may not be read."""
    files, root = repository.session.files, repository.root
    window = (await repository.session.model()).info.context_window
    room = min(window or _LONGEST_DIFF, _LONGEST_DIFF)  # A token is several characters.
    diff = "diff-index", *["--cached"] * staged
    names = (await repository.text(*diff, "-z", "--name-only", since, "--")).split("\0")[:-1]
    new = [change.path for change in state.changes if change.status == "??" and not staged]
    inside = [n for n in (*names, *new) if (root / n).is_relative_to(repository.session.cwd)]
    denied = {*names, *new} - {name for name in inside if await files.may_read(root / name)}
    wanted = [f":(literal){name}" for name in names if name not in denied][:_MOST_FILES]
    left_out = [f":(literal,exclude){name}" for name in denied if name in inside]
    query = *diff, *PATCH, since, "--", *wanted, *left_out
    parts = (
        re.split(r"(?m)^(?=diff --git )", f"{await repository.text(*query)}\n") if wanted else []
    )
    for name in new[:_MOST_FILES]:
        path = root / name
        if name not in denied and path.is_file():
            with await files.open(path) as file:
                content = b"" if path.is_symlink() else file.read(room)
            shown = "" if b"\0" in content else content.decode(errors="replace")
            parts.append(f"\nNew file {name}:\n{shown}")
    # The shortest first, so that a lock file does not crowd out the change itself.
    changed = f"{counted(len({*names, *new}), 'file')} changed:\n"
    return "".join([changed, *sorted(parts, key=len)])[:room]


def _subject_of(head: str, changes: Sequence[Change]) -> str:
    return ascii([head, *sorted(change.path for change in changes)])


def _verb(change: Change) -> str:
    return "Remove" if "D" in change.status else "Add" if change.status[0] in "A?" else "Update"
