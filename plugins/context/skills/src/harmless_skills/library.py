"""The skills and commands of a harness, and which has each name."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from harmless_assets import AssetError, AssetFolder, Source, asset_sources, files_of
from harmless_hookspecs import ConfigError, Harness, Session, did_you_mean, printable

from .reading import BUILT_IN_FOLDER, Skill, read_skill
from .state import SkillSettings

SYSTEM_SKILLS = Path("/etc/codex/skills")
BUILT_IN = Source(AssetFolder(BUILT_IN_FOLDER, "user"), "commands")
_MOST_WARNINGS = 5

Cache = dict[str, tuple[object, Skill]]


class Library:
    def __init__(
        self, places: Iterable[Source], earlier: Cache | None = None, disabled: Sequence[str] = ()
    ) -> None:
        """A file that has not changed since the `earlier` cache is not read again."""
        self.made = time.monotonic()
        self.cache: Cache = {}
        self.problems: list[str] = []
        self.skipped: dict[str, tuple[Source, str]] = {}
        """By path, with the reason."""
        self.by_name: dict[str, Skill] = {}
        found = [skill for source in places for skill in self._read(source, earlier or {})]
        off = {os.path.realpath(each) if "/" in each else each.lower() for each in disabled}
        for skill in [*found] if off else ():
            if not off.isdisjoint((skill.name, *skill.aliases, os.path.realpath(skill.path))):
                self.skipped[skill.path] = skill.source, "skills.disabled has it"
                found.remove(skill)
        users = [skill for skill in found if skill.source.folder.scope == "user"]
        named = {skill.name for skill in users}
        self._guard_aliases = {a: s for s in users if s.guards for a in s.aliases if a not in named}
        for skill in found:
            self._give(skill.name, skill)
            if skill.source.folder.bundle:
                self._give(skill.name.partition(":")[2], skill)
        self.all = [skill for skill in reversed(found) if self.by_name.get(skill.name) is skill]
        """Strongest first."""
        for skill in self.all:
            for alias in skill.aliases:
                if alias not in self.by_name:
                    self._give(alias, skill)

    @property
    def skills(self) -> list[Skill]:
        return [skill for skill in self.all if not skill.is_command]

    def find(self, name: str) -> Skill:
        if skill := self.by_name.get(name.strip().lstrip("/").lower()):
            return skill
        advice = did_you_mean(name, self.by_name) or " See `harmless skill list`."
        raise ConfigError(f"There is no skill {name!r:.100}.{advice}")

    def _give(self, name: str, skill: Skill) -> None:
        """A project must not be able to take the hooks out of the user's `/careful`."""
        held = self.by_name.get(name) or self._guard_aliases.get(name)
        is_users_guard = held and held.guards and held.source.folder.scope == "user"
        is_projects = skill.source.folder.scope == "project"
        if held and is_users_guard and is_projects and skill.hooks != held.hooks:
            self._warn(f"{skill.path} is not /{name}: your {held.path} guards under that name.")
        else:
            self.by_name[name] = skill

    def _read(self, source: Source, earlier: Cache) -> list[Skill]:
        """Reversed, so that within one folder the first file by path is the strongest."""
        skills: dict[str, Skill] = {}
        for path, linked in files_of(source, self._warn):
            try:
                status = os.stat(path)
                stamp = status.st_ino, status.st_size, status.st_ctime_ns, source, linked
                known = earlier.get(path)
                fresh = known and known[0] == stamp
                skill = known[1] if known and fresh else read_skill(path, source, linked)
            except (OSError, AssetError) as error:
                self._skip(path, source, str(getattr(error, "strerror", error)))
                continue
            self.cache[path] = stamp, skill
            if skill.problem:
                self._warn(f"{path}: {skill.problem}.")
            first = skills.setdefault(skill.name, skill)
            if first is not skill and os.path.realpath(first.path) != os.path.realpath(path):
                self._skip(path, source, f"{first.path} has the same name. Rename one")
        return list(reversed(skills.values()))

    def _skip(self, path: str, source: Source, why: str) -> None:
        self.skipped[path] = source, printable(why)
        self._warn(f"{path} is skipped: {why}.")

    def _warn(self, text: str) -> None:
        self.problems.append(printable(text))


_LATEST: WeakKeyDictionary[Harness, Library] = WeakKeyDictionary()


async def library_of(harness: Harness, *, newer_than: float | None = None) -> Library:
    """What is on disk now, or at some time after `newer_than` on the monotonic clock."""
    latest = _LATEST.get(harness)
    if latest and newer_than is not None and latest.made > newer_than:
        return latest
    places = [BUILT_IN] if harness.has_project else []
    places += await asset_sources(harness, "commands")
    places.append(Source(AssetFolder(SYSTEM_SKILLS, "user"), "skills"))
    places += await asset_sources(harness, "skills")
    disabled = harness.settings(SkillSettings).disabled
    library = _LATEST[harness] = Library(places, latest.cache if latest else None, disabled)
    for problem in library.problems[:_MOST_WARNINGS]:
        harness.warn(problem)
    if more := library.problems[_MOST_WARNINGS:]:
        harness.warn(f"{len(more)} more skill files have problems, which `skill list` names.")
    return library


async def turn_library(session: Session) -> Library:
    """The one that `register_tools` has just read, so that a turn searches the disk once."""
    return await library_of(session.harness, newer_than=0)


async def may_read(session: Session, skill: Skill) -> bool:
    """A chat refuses every read, but still has the user's skills."""
    exempt = skill.source is BUILT_IN or not session.harness.has_project
    return exempt or await session.files.may_read(Path(skill.path))


async def offered(session: Session, library: Library) -> list[Skill]:
    """What the model is told of. A link must not show it the start of a denied file."""
    skills = [skill for skill in library.skills if skill.for_model]
    return [s for s in skills if not (s.linked and s.source.boundary) or await may_read(session, s)]


def search(skills: Sequence[Skill], query: str) -> list[Skill]:
    """Best first. A rare word counts for more, and so does one in the name."""
    scores = [0.0] * len(skills)
    texts = [f"{skill.name} {skill.description}".lower() for skill in skills]
    for word in set(re.findall(r"[^\W_]+", query.lower()[:500])):
        stem = word.removesuffix("s") if len(word) > 3 else word
        hits = [index for index, text in enumerate(texts) if stem in text]
        for index in hits:
            scores[index] += (1 + (stem in skills[index].name)) / len(hits)
    ranked = sorted(range(len(skills)), key=lambda index: -scores[index])
    return [skills[index] for index in ranked if scores[index] or not query.strip()]
