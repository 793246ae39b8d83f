"""From what the user typed to a plugin, and what it holds, for a person to judge."""

import re
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from packaging.requirements import InvalidRequirement, Requirement

from harmless_assets import SettingsFile
from harmless_core import parse_toml
from harmless_hookspecs import ConfigError, Harness, Value, replace
from harmless_plumbing import escaped_line

from .files import clone, entries, looks_like_git, read_file
from .marketplaces import LISTINGS, fetch_offer, known_marketplace
from .reading import MANIFESTS, entry_file, read_bundle
from .records import marketplaces_record, read_record
from .values import Bundle, checked_name


class BundleSource(Value, frozen=True):
    bundle: Bundle
    paths: list[Path]
    entry: SettingsFile | None


class PythonSource(Value, frozen=True):
    kind: Literal["file", "wheel", "folder", "requirement"]
    target: str
    origin: str = ""
    """Where it was fetched from, if `target` is a temporary copy."""


def local_path(harness: Harness, text: str) -> Path:
    try:
        return (harness.project / Path(text).expanduser()).resolve()
    except (RuntimeError, ValueError) as error:
        raise ConfigError(f"{text!r} is not a usable path: {error}") from None


def repository_name(url: str) -> str:
    return re.split("[/:]", url.partition("#")[0].rstrip("/"))[-1].removesuffix(".git")


@asynccontextmanager
async def opened(harness: Harness, text: str) -> AsyncIterator[BundleSource | PythonSource]:
    """What is fetched lasts until the block ends."""
    if not text.strip():
        raise ConfigError("Name a folder, a file, a git URL, NAME@MARKETPLACE or a requirement.")
    with tempfile.TemporaryDirectory(prefix="harmless-plugin-") as folder:
        found = await _find(harness, text, scratch := Path(folder).resolve())
        if isinstance(found, PythonSource) and Path(found.target).is_relative_to(scratch):
            found = replace(found, origin=re.sub(r"//[^/]*@", "//", text))  # Less any password.
        yield found


async def _find(harness: Harness, text: str, scratch: Path) -> BundleSource | PythonSource:
    if looks_like_git(text):
        await clone(harness, text, scratch / "clone")
        return await _folder(harness, scratch / "clone", repository_name(text))
    path = local_path(harness, text)
    if path.is_dir():
        return await _folder(harness, path, path.name)
    if path.is_file() and path.suffix in (".py", ".whl"):
        return PythonSource("file" if path.suffix == ".py" else "wheel", str(path))
    if listed := re.fullmatch(r"([\w.-]+)@([\w.-]+)", text):
        market = known_marketplace(harness, listed[2])
        offer = market.offer(listed[1])
        root = await fetch_offer(harness, market, offer, scratch)
        entry = entry_file(root, offer.entry, picks_skills=root == market.root)
        found = await _folder(harness, root, offer.name, entry)
        if isinstance(found, BundleSource) and found.bundle.name != offer.name:
            raise ConfigError(
                f"The marketplace lists {offer.name!r}, but the plugin calls itself "
                f"{found.bundle.name!r}. The two names must agree."
            )
        return found
    return _requirement(harness, text, path)


def _requirement(harness: Harness, text: str, path: Path) -> PythonSource:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if not requirement or requirement.url or path.exists() or text.endswith((".py", ".whl")):
        raise ConfigError(
            f"{text!r:.200} is not a folder, a .py file or a wheel that exists, "
            "nor a git URL, NAME@MARKETPLACE or a requirement such as 'NAME>=1'."
        )
    # A package of the same name in the index would be a stranger's.
    for name in read_record(marketplaces_record(harness)):
        try:
            known_marketplace(harness, name).offer(text)
        except ConfigError:
            continue
        raise ConfigError(f"Write {text}@{name}, or '{text}>=0' for the Python package.")
    return PythonSource("requirement", str(requirement))


async def _folder(
    harness: Harness, root: Path, name: str, entry: SettingsFile | None = None
) -> BundleSource | PythonSource:
    project = read_file(harness, root, "pyproject.toml")
    if project and declared_plugins(project)[1]:
        return PythonSource("folder", str(root))
    bundle = await read_bundle(harness, root, name, entry)
    if bundle.problems:
        raise ConfigError(bundle.problems[0].why)
    if not is_empty(bundle):
        checked_name(bundle.name, "a plugin")
        return BundleSource(bundle, entries(root), entry)
    if any((root / listing).is_file() for listing in LISTINGS) and not entry:
        raise ConfigError("That is a marketplace. Add it with `harmless plugin marketplace add`.")
    if project:  # Its build may declare entry points in some other way.
        return PythonSource("folder", str(root))
    raise ConfigError(
        f"{name} has no skills, commands, agents, styles, hooks, servers or pyproject.toml, "
        "so there is nothing that Harmless can install."
    )


def declared_plugins(file: SettingsFile) -> tuple[str, list[str]]:
    """The name in a pyproject.toml, and its entry points for Harmless."""
    try:
        project = parse_toml(file.text).get("project", {})
        return str(project.get("name", "")), list(
            project.get("entry-points", {}).get("harmless", ())
        )
    except (ValueError, AttributeError, TypeError) as error:
        raise ConfigError(f"{file.path} cannot be read: {error}. Mend the file.") from None


def contents(bundle: Bundle) -> dict[str, Any]:
    assets = {
        kind: sorted({name for path in paths for name in _names(bundle, kind, path)})
        for kind, paths in bundle.assets.items()
    }
    return {
        "name": bundle.name,
        "kind": "bundle",
        "version": bundle.version,
        "description": bundle.description,
        **assets,
        "hooks": [
            dict(zip(("event", "matcher", "action", "problem"), hook, strict=True))
            for source in bundle.hooks
            for hook in source.events
        ],
        "mcp_servers": {name: definition for name, (_, definition) in bundle.servers.items()},
        "language_servers": {name: entry for name, (_, entry) in bundle.language_servers.items()},
        "programs": sorted(p.name for p in bundle.programs.iterdir()) if bundle.programs else [],
        "unused": [part.key for part in bundle.unused],
    }


def is_empty(bundle: Bundle) -> bool:
    held = contents(bundle)
    parts = (*bundle.assets, "hooks", "mcp_servers", "language_servers")
    # Any project may have a `bin`, so that alone makes a bundle only with a manifest.
    named = any((bundle.root / path).is_file() for path in MANIFESTS)
    return not (any(held[key] for key in parts) or (named and held["programs"]))


def describe(bundle: Bundle) -> str:
    held = contents(bundle)
    lines = [" ".join(filter(None, (str(bundle.name), bundle.version))), bundle.description]
    for kind in (kind for kind in bundle.assets if held[kind]):
        lines.append(f"{kind.replace('-', ' ').capitalize()}: {', '.join(held[kind])}")
    lines += ["Hooks, which run as you:"] if held["hooks"] else []
    for hook in held["hooks"]:
        when = f"{hook['event']} {hook['matcher']}".strip()
        problem = hook["problem"] and f" ({hook['problem']})"
        lines.append(f"  {when}: {hook['action']}".rstrip() + problem)
    for key, title in (("mcp_servers", "MCP servers:"), ("language_servers", "Language servers:")):
        lines += [title] if held[key] else []
        for name, server in held[key].items():
            env = server["env"] if isinstance(server.get("env"), dict) else {}
            words = [*(f"{k}={v}" for k, v in env.items()), server.get("command")]
            line = shlex.join(map(str, [*words, *server.get("args", ())]))
            lines.append(f"  {name}: {line if 'command' in server else server['url']}")
    if held["programs"]:
        lines.append(f"Programs on the PATH of commands: {', '.join(held['programs'])}")
    if held["unused"]:
        lines.append(f"Not used by Harmless: {', '.join(held['unused'])}")
    return "\n".join(escaped_line(line) for line in lines if line)


def _names(bundle: Bundle, kind: str, path: Path) -> list[str]:
    if path.is_file():
        return [path.parent.name if path.name == "SKILL.md" else path.stem]
    if kind != "skills":
        files = [p for p in path.rglob("*" if kind == "workflows" else "*.md") if p.is_file()]
        return [":".join(file.relative_to(path).with_suffix("").parts) for file in files]
    if (path / "SKILL.md").is_file():
        return [str(bundle.name) if path == bundle.root else path.name]
    return [file.parent.name for file in path.rglob("SKILL.md")]
