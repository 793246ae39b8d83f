"""Checks of the program, its tools and folders, the settings, trust and the guards' files."""

import os
import platform
import re
import shlex
import stat
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

from harmless_core import __version__, is_bundled
from harmless_hookspecs import ConfigError, Harness
from harmless_process import find_program, run

from .values import Finding

_PRIVATE_DATA = ("sessions", "logs", "trust", "auth")
# A key pasted into the wrong setting is one that nothing knows to mask.
_REJECTED_VALUE = re.compile(
    r"((?:connections\.|\S*(?:key|token|secret|passw))\S* cannot be ).*(\. (?:Expected|Choose) )"
)


def check_versions() -> Iterator[Finding]:
    # The first of each name on the path is the one that Python imports.
    members = {
        found.name: found.version
        for found in reversed(list(distributions()))
        if is_bundled(found.name or "")
    }
    if odd := [f"{name} {version}" for name, version in members.items() if version != __version__]:
        yield Finding(
            "fault",
            f"The kernel is {__version__}, but these differ: {', '.join(sorted(odd))}.",
            "Install Harmless again, so that all its parts have one version.",
        )
    else:
        python = f"Python {platform.python_version()} on {platform.system()}"
        yield Finding("ok", f"Harmless {__version__} in all {len(members)} parts, {python}.")


def check_plugins(harness: Harness) -> Iterator[Finding]:
    plugins = harness.plugins
    for plugin in plugins:
        if plugin.status == "failed":
            mend = f"Mend it, or run `harmless plugin disable {plugin.name}`."
            yield Finding("fault", f"{plugin.name} did not load: {plugin.error}", mend)
    disabled = ", ".join(plugin.name for plugin in plugins if plugin.status == "disabled")
    loaded = sum(plugin.status == "loaded" for plugin in plugins)
    yield Finding("ok", f"{loaded} are loaded." + (f" Disabled: {disabled}." if disabled else ""))


async def check_program(harness: Harness, name: str, package: str, loss: str) -> list[Finding]:
    if not (program := find_program(name)):
        return [Finding("warning", f"{name} is not on PATH, so {loss}.", f"Install {package}.")]
    broken = [Finding("fault", f"`{program} --version` fails.", f"Install {package} again.")]
    try:
        done = await run(program, "--version", env=harness.child_environment())
    except OSError:
        return broken
    version = done.output.decode(errors="replace").partition("\n")[0].strip()
    return broken if done.code else [Finding("ok", version)]


def check_folders(harness: Harness) -> list[Finding]:
    config, data = harness.config_dir, harness.data_dir
    folders = list(dict.fromkeys((config, data)))
    findings = [fault for folder in folders for fault in _unusable(folder)]
    for path in (*folders, config / "config.toml", config / "plugins"):
        if _mode(path) & stat.S_IWOTH:
            text = f"Any user can change {path}, and so run code as you."
            findings.append(Finding("fault", text, _run("chmod go-w", path)))
    for path in (data / name for name in _PRIVATE_DATA):
        if _mode(data) & 0o011 and _mode(path) & 0o055:
            text = f"Other users can look into {path}."
            findings.append(Finding("warning", text, _run("chmod 700", path)))
    return findings or [Finding("ok", " and ".join(map(str, folders)))]


def _unusable(folder: Path) -> Iterator[Finding]:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not nearest.is_dir():
        yield Finding("fault", f"{nearest} is not a folder.", "Move it, or set HARMLESS_HOME.")
    elif not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        yield Finding("fault", f"You cannot write in {nearest}.", _run("chmod u+rwx", nearest))


def _mode(path: Path) -> int:
    return path.stat().st_mode if os.path.exists(path) else 0


def _run(command: str, path: Path) -> str:
    return f"Run `{command} {shlex.quote(str(path))}`."


def check_settings(harness: Harness) -> Iterator[Finding]:
    problems = _problems(harness)
    for problem in problems:
        text = _REJECTED_VALUE.sub(r"\1that value\2", problem)
        yield Finding("fault", text, "Correct or remove it. No session opens until then.")
    if not problems:
        yield Finding("ok", "All are valid.")
    # Trust and failed plugins have checks of their own.
    told = ["`harmless trust`", *(plugin.error for plugin in harness.plugins if plugin.error)]
    for warning in harness.warnings:
        if not any(words in warning for words in told):
            yield Finding("warning", warning)


def check_trust(harness: Harness) -> Iterator[Finding]:
    if ignored := harness.trust.ignored:
        named = ", ".join(ignored[:5]) + (f" and {len(ignored) - 5} more" if ignored[5:] else "")
        text = f"The project is not trusted as it stands, so these are ignored: {named}."
        yield Finding("warning", text, "Run `harmless trust` to review them.")
    else:
        state = "is trusted" if harness.trust.granted else "has nothing that needs trust"
        yield Finding("ok", f"The project {state}.")


async def check_session(harness: Harness) -> list[Finding]:
    """Each guard reads its rule files or hook files, or tries its sandbox, as a session opens."""
    if _problems(harness):
        return [Finding("warning", "Not tried, because the settings have faults.")]
    known = set(harness.warnings)
    await (await harness.new_session()).close()
    warnings = [Finding("warning", text) for text in harness.warnings if text not in known]
    return [Finding("ok", "One opens: no plugin objects to its files or settings."), *warnings]


async def check_foreign(harness: Harness) -> list[Finding]:
    if _problems(harness):
        return []
    answers = await harness.hooks.strict.collect("describe_foreign", harness=harness)
    return [
        Finding("ok", f"Used: {text}") if used else Finding("note", f"Not used: {text}")
        for lines in answers
        for used, text in lines
    ]


def _problems(harness: Harness) -> list[str]:
    try:
        harness.require_valid_settings()
    except ConfigError as error:
        return str(error).splitlines()
    return []
