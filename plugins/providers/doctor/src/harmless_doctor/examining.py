"""Running checks, so that no one of them can stop or hold up the others."""

import asyncio
import inspect
import os
import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import partial

from harmless_hookspecs import HarmlessError, Harness, Session, Value, counted, printable

from .connections import check_connection, models_in_use
from .installation import (
    check_folders,
    check_foreign,
    check_plugins,
    check_program,
    check_session,
    check_settings,
    check_trust,
    check_versions,
)
from .updates import check_release
from .values import Check, DoctorSettings, Finding

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SHORTEST_SECRET = 8


class Result(Value, frozen=True):
    check: str
    level: str
    text: str
    mend: str


def standard_checks(harness: Harness) -> list[Check]:
    git = "the model is told nothing of the repository"
    checks = [
        Check("versions", check_versions),
        Check("plugins", partial(check_plugins, harness)),
        Check("git", partial(check_program, harness, "git", "git", git)),
        Check("ripgrep", partial(check_program, harness, "rg", "ripgrep", "searches are slower")),
        Check("folders", partial(check_folders, harness)),
        Check("settings", partial(check_settings, harness)),
        Check("trust", partial(check_trust, harness)),
        Check("session", partial(check_session, harness)),
    ]
    if harness.settings(DoctorSettings).release_url:
        checks.append(Check("updates", partial(check_release, harness)))
    return checks


async def examine(harness: Harness, session: Session | None) -> list[Result]:
    connections = await harness.connections()  # Also learns which keys to mask.
    used: dict[str, list[str]] = {}

    async def check_models() -> list[Finding]:
        models, findings = await models_in_use(harness, session)
        used.update(models)
        return findings

    results = await _run_all(harness, [*await _registered(harness), Check("model", check_models)])
    later = [Check(n, partial(check_connection, harness, n, used.get(n, []))) for n in connections]
    # Last, since it is long, and since it would take warnings from the check of a session.
    later.append(Check("switching", partial(check_foreign, harness)))
    return results + await _run_all(harness, later)


def results_of(harness: Harness, check: str, findings: Iterable[Finding]) -> list[Result]:
    return [Result(check, f.level, mask(harness, f.text), mask(harness, f.mend)) for f in findings]


def mask(harness: Harness, text: str) -> str:
    """People paste this output into bug reports, so more is masked than the connections' keys."""
    text = harness.scrub(text)
    for name, value in sorted(os.environ.items(), key=lambda item: -len(item[1])):
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, f"[masked:{name}]")
    return printable(text)


def describe(results: Sequence[Result]) -> str:
    width = max((len(result.check) for result in results), default=0)
    lines = []
    for result in results:
        label = "FAULT" if result.level == "fault" else result.level
        text = textwrap.indent(f"{result.text}\n{result.mend}".strip(), " " * (width + 11))
        lines.append(f"{label:<9}{result.check:<{width}}  {text.lstrip()}")
    levels = [result.level for result in results]
    counts = (counted(levels.count(k), k) for k in ("fault", "warning"))
    return "\n".join([*lines, "", f"{', '.join(counts)}."])


async def _registered(harness: Harness) -> list[Check]:
    try:
        answers = await harness.hooks.strict.collect("register_checks", harness=harness)
        checks = [check for answer in answers for check in answer]
        if not all(isinstance(check, Check) for check in checks):
            raise TypeError("register_checks must return a list of Check.")
    except (HarmlessError, TypeError) as error:
        fault = Finding("fault", f"No plugin's own checks ran. {error}", "Mend or disable it.")
        return [*standard_checks(harness), Check("checks", lambda: [fault])]
    return checks


async def _run_all(harness: Harness, checks: Sequence[Check]) -> list[Result]:
    found = await asyncio.gather(*(_run(harness, check) for check in checks))
    return [result for results in found for result in results]


async def _run(harness: Harness, check: Check) -> list[Result]:
    seconds = harness.settings(DoctorSettings).timeout
    try:
        async with asyncio.timeout(seconds):
            made = check.run()
            return results_of(
                harness, check.name, await made if inspect.isawaitable(made) else made
            )
    except HarmlessError as error:
        fault = Finding("fault", str(error))
    except TimeoutError:
        fault = Finding(
            "fault", f"No answer in {seconds:g} s.", "If it is slow, raise doctor.timeout."
        )
    except Exception as error:
        text = f"The check itself failed. {harness.hooks.explain(error, check.run)}"
        fault = Finding("fault", text, "Tell the plugin's author.")
    return results_of(harness, check.name, [fault])
