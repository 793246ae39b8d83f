"""Asking, once, whether to use what is personal."""

from collections.abc import Iterable, Sequence

from harmless_assets import Foreign
from harmless_hookspecs import Harness, Question

from .found import PROGRAMS, Program, SwitchingSettings
from .ledger import name_of
from .reading import found_for


def unanswered(harness: Harness) -> list[Program]:
    settings, found = harness.settings(SwitchingSettings), found_for(harness)
    is_open = [name for name in found.offers if getattr(settings, name) is None]
    return [name for name in is_open if not (name == "codex" and found.profile)]


def names(programs: Iterable[Program]) -> str:
    return " and ".join(PROGRAMS[name] for name in programs)


def question(harness: Harness, programs: Sequence[Program]) -> Question:
    offers = [row for name in programs for row in found_for(harness).offers[name]]
    detail = (
        f"Harmless found:\n\n{_listed(harness, offers)}\n\n"
        "With a yes, instructions and memory go to whichever vendor's model you use here,\n"
        "and plugins, servers and the status line run as you. So does what you add later.\n"
        "Nothing is written there. Either way, your restrictions, guard hooks and skills\n"
        "apply, as do Claude Code's hooks and allow rules. A project's files wait for\n"
        "/trust. `harmless switching` changes your answer."
    )
    return Question(
        f"Use your set-up for {names(programs)}?", detail=harness.scrub(detail), person_only=True
    )


def save(harness: Harness, programs: Iterable[Program], *, agreed: bool) -> None:
    for name in programs:
        harness.save_setting(f"switching.{name}", agreed)


def _listed(harness: Harness, offers: Sequence[Foreign]) -> str:
    groups: dict[str, dict[str, list[str]]] = {}
    for row in offers:
        name = row.key.rpartition(".")[2] if "." in row.key and "@" not in row.key else row.key
        name = name.partition(".")[2] if "@" in name else name
        groups.setdefault(name_of(harness, row.path), {}).setdefault(row.why, []).append(name)
    lines = []
    for path, kinds in groups.items():
        if list(kinds.values()) == [[""]]:
            lines.append(f"  {path}: {next(iter(kinds))}")
        else:
            lines += [
                f"  {path}",
                *(f"    {', '.join(keys)}: {why}" for why, keys in kinds.items()),
            ]
    return "\n".join(lines)
