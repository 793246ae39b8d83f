"""Claude Code's memory of a project: the index is sent, and a topic is read on need."""

from pathlib import Path

from harmless_assets import AssetError, read_disk_text
from harmless_hookspecs import Deny, Read, Session, ToolCall, ToolError, did_you_mean, tool

from .claude_records import MEMORY_INDEX
from .reading import found_for

_LONGEST_INDEX, _LONGEST_TOPIC = 25_000, 100_000


@tool(effects=[])
async def read_claude_memory(session: Session, name: str) -> str:
    """Read one of the files that Claude Code's memory of this project links to."""
    known = topics(found_for(session.harness).memory)
    if (wanted := Path(name).name.removesuffix(".md") + ".md") not in known:
        raise ToolError(f"There is no {name!r:.100} in that memory.{did_you_mean(wanted, known)}")
    return await _text(session, known[wanted], _LONGEST_TOPIC)


def topics(folder: Path | None) -> dict[str, Path]:
    return {path.name: path for path in folder.rglob("*.md")} if folder else {}


async def index_text(session: Session, folder: Path) -> str:
    try:
        text = await _text(session, folder / MEMORY_INDEX, _LONGEST_INDEX)
    except ToolError as error:
        session.harness.warn(f"Claude Code's memory is left out. {error}")
        return ""
    more = " Read a file that it names with read_claude_memory." * (len(topics(folder)) > 1)
    return (
        text and f"Claude Code's notes on this project, which may be out of date.{more}\n\n{text}"
    )


async def _text(session: Session, path: Path, limit: int) -> str:
    # It lies among transcripts, which ask to be read. The user has agreed to this part of them.
    verdict, _ = await session.judge(ToolCall("", ""), [Read(str(path))])
    if isinstance(verdict, Deny):
        raise ToolError(f"{path} may not be read: {verdict.reason}")
    try:
        text, cut = read_disk_text(path, limit)
    except AssetError as error:
        raise ToolError(f"{path}: {error}.") from None
    return text.strip() + f"\n[Cut at {limit:,} characters.]" * cut
