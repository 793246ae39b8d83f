"""What the model is told: the skills that there are, those that are loaded, and their limits."""

import re
from collections.abc import Sequence
from itertools import accumulate

from harmless_hookspecs import Place, Section, Session

from .library import offered, turn_library
from .reading import Skill
from .state import LOADED, Limit, Loaded, SkillSettings, limits_of, window_of

_BYTES_A_TOKEN = 4
_BRIEF_TOKENS = 150
_SHARE_OF_WINDOW, _FEWEST_TOKENS, _MOST_TOKENS = 0.02, 1000, 8000
_BRIEF_BODY = 6000
_HEADING = "Skills. When a task fits one, load it with the skill tool first:"
_OTHERS = "Others, which the skill tool's query describes: "
_TRIGGER = r"(?i)\b(?:use[ds]?|when(?:ever)?|trigger\w*|invoke\w*|if|before|after)\b"


async def sections_for(session: Session) -> list[Section]:
    sections = [_body(loaded) for loaded in session.state(LOADED).get()]
    if limits := limits_of(session):
        text = "\n".join(map(describe_limit, limits))
        sections.append(Section("skill limits", text, Place.SKILLS + 20))
    if "skill" in await session.tools() and (
        skills := await offered(session, await turn_library(session))
    ):
        tokens = session.harness.settings(SkillSettings).catalogue_tokens
        if tokens is None:
            share = int(await window_of(session) * _SHARE_OF_WINDOW)
            tokens = min(max(share, _FEWEST_TOKENS), _MOST_TOKENS)
        brief = catalogue(skills, min(tokens, _BRIEF_TOKENS))
        sections.append(Section("skills", catalogue(skills, tokens), Place.SKILLS, brief))
    return sections


def catalogue(skills: Sequence[Skill], tokens: int) -> str:
    """Whole if that fits. Else each keeps the sentences that say when to use it, or its name."""
    room = tokens * _BYTES_A_TOKEN
    for describe in (entry, _triggers):
        lines = list(map(describe, skills))
        if _size(text := "\n".join([_HEADING, *lines])) <= room:
            return text
    room -= len(_HEADING) + len(_OTHERS) + len(_more(len(skills))) + 3
    names = [skill.name for skill in skills]
    # Names may take half of the room. What they leave goes to the strongest ones' descriptions.
    kept = min(sum(_size(name) + 2 for name in names), room // 2)
    described = _fitting(lines, room - kept, 1)
    room -= sum(_size(line) + 1 for line in described)
    named = _fitting(names[len(described) :], room, 2)
    left = len(skills) - len(described) - len(named)
    ending = [_OTHERS + ", ".join(named)] * bool(named) + [_more(left)] * bool(left)
    return "\n".join([_HEADING, *described, *ending])


def entry(skill: Skill) -> str:
    return f"- {skill.name}: {skill.description}"


def _triggers(skill: Skill) -> str:
    sentences = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z])", skill.description)
    kept = [sentence for sentence in sentences if re.search(_TRIGGER, sentence)]
    return f"- {skill.name}: {' '.join(kept or sentences)}"


def _fitting(items: Sequence[str], room: int, gap: int) -> list[str]:
    sizes = accumulate(_size(item) + gap for item in items)
    return [item for item, size in zip(items, sizes, strict=True) if size <= room]


def _size(text: str) -> int:
    return len(text.encode())


def describe_limit(limit: Limit) -> str:
    parts = []
    if limit.allowed is not None:
        parts.append(f"limits your tools to: {', '.join(limit.allowed) or 'none'}")
    if limit.disallowed:
        parts.append(f"forbids: {', '.join(limit.disallowed)}")
    return f"The skill {limit.skill} {' and '.join(parts)}."


def _more(count: int) -> str:
    return f"{count} more are not listed. Find them with the skill tool's query."


def _body(loaded: Loaded) -> Section:
    brief = None
    if len(loaded.text) > _BRIEF_BODY:
        brief = f"{loaded.text[:_BRIEF_BODY]}\n[Cut to fit. Read the rest in its file first.]"
    return Section(f"skill {loaded.name}", loaded.text, Place.SKILLS + 10, brief)
