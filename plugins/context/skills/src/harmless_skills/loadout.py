"""The skills that a folder says it wants, against those that it has."""

import os

from harmless_assets import AssetError, added_sources, level_sources, read_whole_text
from harmless_hookspecs import ConfigError, Harness, Value, is_inside

from .library import Library
from .reading import slug

FILE = ".harmless/loadout"
_LONGEST = 100_000


class Loadout(Value, frozen=True):
    present: list[str]
    missing: list[str]
    undeclared: list[str]


async def reconcile(harness: Harness) -> Loadout:
    """Only this folder counts: not its parents, and not the user's skills."""
    bundles = [s for s in await added_sources(harness, "skills") if s.folder.scope == "project"]
    library = Library([*level_sources(harness.project, "skills"), *bundles])
    wanted = _declared(harness)
    present = [name for name in wanted if name in library.by_name]
    declared = {library.by_name[name].name for name in present}
    return Loadout(
        present,
        [name for name in wanted if name not in present],
        sorted(skill.name for skill in library.skills if skill.name not in declared),
    )


def write_managed(harness: Harness, loadout: Loadout) -> str:
    path = harness.project / f"{FILE}.managed"
    if path.resolve() != path:
        raise ConfigError(f"{path} is reached by a link, so it is not written. Remove the link.")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{name}\n" for name in loadout.present), "utf-8")
    return str(path)


def _declared(harness: Harness) -> list[str]:
    path = harness.project / FILE
    if not os.path.lexists(path):
        return []
    try:
        if not is_inside(os.path.realpath(path), [harness.project]):
            raise AssetError("a link leads out of the project")
        text = read_whole_text(path, _LONGEST)
    except AssetError as error:
        raise ConfigError(f"{path} cannot be used: {error}.") from None
    names = []
    for number, line in enumerate(text.split("\n"), 1):
        if name := line.partition("#")[0].strip().lower():
            if not all(part and slug(part) == part for part in name.split(":")):
                raise ConfigError(f"{path}:{number}: write one skill's name, not {name!r:.80}.")
            names.append(name)
    return list(dict.fromkeys(names))
