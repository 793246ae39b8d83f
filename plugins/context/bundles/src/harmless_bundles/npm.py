"""Fetching a bundle that is published as an npm package. None of its scripts run."""

import json
import re
from pathlib import Path
from typing import Any

from harmless_hookspecs import ConfigError, HarmlessError, Harness, Value, printable
from harmless_process import run

_SECONDS = 600
# With no colon or slash, a version cannot be a URL, a path or a repository.
_PACKAGE = r"((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@([\w.^~<>=*|+ -]+))?"
_SETTINGS = {
    "ignore_scripts": "true",
    # Some versions of npm prepare a dependency from git in spite of `ignore_scripts`.
    "script_shell": "false",
    "git": "git",
    "install_strategy": "nested",  # Its dependencies go in its own folder.
    **dict.fromkeys(("bin_links", "global", "audit", "fund", "update_notifier"), "false"),
}
# npm prepares a dependency from git by starting itself in the clone, where it obeys the `.npmrc`.
_NO_SECOND_NPM = "if (process.env._PACOTE_NO_PREPARE_) process.exit(0);\n"


class NpmPackage(Value, frozen=True):
    name: str
    version: str
    registry: str


def npm_package(source: dict[str, Any]) -> NpmPackage:
    wanted = "@".join(str(source[key]) for key in ("package", "version") if source.get(key))
    found = re.fullmatch(_PACKAGE, wanted) if source.get("package") else None
    if not found or (found[2] or "").startswith("."):
        raise ConfigError('Its source needs the name of a "package", and may give its "version".')
    registry = str(source.get("registry") or "")
    if registry and not re.fullmatch(r"https?://\S+", registry):
        raise ConfigError('The "registry" of its source must be an http or https URL.')
    return NpmPackage(found[1], found[2] or "latest", registry)


async def fetch_package(harness: Harness, package: NpmPackage, scratch: Path) -> Path:
    """`scratch` is an empty folder, so that no project's `.npmrc` has a say."""
    settings = _SETTINGS | ({"registry": package.registry} if package.registry else {})
    ours = {f"npm_config_{key}": value for key, value in settings.items()}
    inherited = {k: v for k, v in harness.child_environment().items() if k.lower() not in ours}
    (preload := scratch / "no-second-npm.cjs").write_text(_NO_SECOND_NPM)
    required = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
    ours["NODE_OPTIONS"] = f"{inherited.get('NODE_OPTIONS', '')} {required}"
    words = "npm", "install", "--prefix", scratch, "--", f"{package.name}@{package.version}"
    try:
        done = await run(*words, cwd=scratch, env=inherited | ours, timeout=_SECONDS)
    except FileNotFoundError:
        raise HarmlessError(f"{package.name} needs npm, which is not on PATH.") from None
    if done.timed_out:
        raise HarmlessError(f"npm was stopped after {_SECONDS} seconds.")
    if done.code:
        said = printable(done.errors.decode(errors="replace").strip()[-2000:])
        raise HarmlessError(f"npm could not fetch {package.name}:\n{harness.scrub(said)}")
    return scratch / "node_modules" / package.name
