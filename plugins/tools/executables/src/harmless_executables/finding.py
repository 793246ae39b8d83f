"""The programs in the plugins folders, and each one's manifest, cached while it is unchanged."""

import asyncio
import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Meta

from harmless_core import write_private
from harmless_hookspecs import (
    HarmlessError,
    Harness,
    PluginInfo,
    Record,
    Value,
    printable,
    replace,
    to_json,
)

from .running import TimedOut, require_trusted, run_program

_VERSION = 1
_LARGEST_SCHEMA = 50_000
_LONGEST_NAME = 64


class DeclaredTool(Record, frozen=True):
    name: str
    description: Annotated[str, Meta(max_length=10_000)] = ""
    input_schema: dict[str, Any] = {}
    writes: bool | None = None


class Manifest(Record, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    description: str = ""
    version: Annotated[str, Meta(pattern=r"^[\w.+-]{1,40}\Z")] | None = None
    writes: bool = False
    tools: Annotated[tuple[DeclaredTool, ...], Meta(max_length=200)] = ()
    delivers: tuple[Annotated[str, Meta(pattern=r"^\w[\w.-]{0,63}\Z")], ...] = ()

    def name_of(self, tool: DeclaredTool) -> str:
        """A name that every vendor takes."""
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{self.name}__{tool.name}")
        if len(name) <= _LONGEST_NAME:
            return name
        return f"{name[: _LONGEST_NAME - 9]}_{sha256(name.encode()).hexdigest()[:8]}"


def read_manifest(text: str) -> tuple[Manifest, list[str]]:
    """The manifest with its usable tools, and why each of the others is left out."""
    try:
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, RecursionError) as error:
        raise HarmlessError(f"`spec` did not print a valid manifest: {error!s:.300}.") from None
    usable: dict[str, DeclaredTool] = {}
    problems = []
    for tool in manifest.tools:
        name = manifest.name_of(tool)
        if problem := f"{name} is taken" if name in usable else _problem(tool):
            problems.append(f"the tool {tool.name!r:.100} is left out: {problem}.")
        else:
            usable[name] = tool
    return msgspec.structs.replace(manifest, tools=tuple(usable.values())), problems


def _problem(tool: DeclaredTool) -> str | None:
    if not (tool.name and tool.name.isprintable()):
        return "its name is empty or has control characters"
    if tool.input_schema.get("type", "object") != "object":
        return "its input_schema does not describe an object"
    from jsonschema import Draft7Validator, SchemaError  # type: ignore[import-untyped]  # noqa: PLC0415

    try:
        if len(to_json(tool.input_schema)) > _LARGEST_SCHEMA:
            return f"its input_schema is over {_LARGEST_SCHEMA:,} characters"
        Draft7Validator.check_schema(tool.input_schema, format_checker=None)
    except SchemaError as error:
        return f"its input_schema is not valid ({error.message:.200})"
    except RecursionError:
        return "its input_schema is nested too deeply"
    return None


class Program(Value, frozen=True):
    info: PluginInfo
    manifest: Manifest | None = None
    """Only if it is loaded."""


class _Answer(Value, frozen=True):
    version: int
    stamp: tuple[int, ...]
    manifest: Manifest | None
    problems: list[str]
    """With no manifest, why there is none."""


_LOADED: WeakKeyDictionary[Harness, list[Program]] = WeakKeyDictionary()


async def programs(harness: Harness, *, retry: bool = False) -> list[Program]:
    """The project's first. They are read once for each harness, unless asked to `retry`."""
    if harness in _LOADED and not retry:
        return _LOADED[harness]
    found = _candidates(harness)
    loaded = await asyncio.gather(*(_load(harness, info, retry) for info in found))
    owners: dict[str, Program] = {}
    for index, program in enumerate(loaded):
        if program.manifest:
            owner = owners.setdefault(program.manifest.name, program)
            if owner is not program:
                error = f"{owner.info.location} has the same name in its spec, and is used instead."
                harness.warn(printable(f"{program.info.location} is skipped: {error}"))
                loaded[index] = Program(replace(program.info, status="skipped", error=error))
    _LOADED[harness] = loaded
    return loaded


def _candidates(harness: Harness) -> list[PluginInfo]:
    user = [folder / "plugins" for folder in harness.config_dirs]
    topmost = {path.name: path for folder in user for path in sorted(folder.glob("[!._]*"))}
    entries = [("user", path) for path in topmost.values()]
    own = harness.project / ".harmless" / "plugins"
    if harness.has_project and own.resolve() not in map(Path.resolve, user):
        entries += [("project", path) for path in sorted(own.glob("[!._]*"))]
    # Under one name, disabling the program would disable a Python plugin or a bundle too.
    taken = {plugin.name for plugin in harness.plugins} if entries else set()
    taken |= {path.name for _, path in entries if os.path.isdir(path)}
    found = []
    for source, path in entries:
        if _is_program(path):
            name = f"{source}:{path.name}" if path.stem in taken else path.stem
            taken.add(name)
            status = harness.plugin_status(name)
            if status == "loaded" and source == "project" and not harness.trust.granted:
                status = "untrusted"
            found.append(PluginInfo(name, status, None, None, source, str(path), "executable"))
    return sorted(found, key=lambda info: info.source != "project")


def _is_program(path: Path) -> bool:
    """A script that lacks its executable bit counts, so that the user hears what is wrong."""
    if path.name.endswith((".py", "~")) or not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            return os.access(path, os.X_OK) or file.read(2) == b"#!"
    except OSError:
        return os.access(path, os.X_OK)


async def _load(harness: Harness, info: PluginInfo, retry: bool) -> Program:
    if info.status != "loaded":
        return Program(info)
    try:
        await require_trusted(harness, info)
        answer = await _answer(harness, info, retry)
        if answer.manifest is None:
            raise HarmlessError(*answer.problems)
    except (HarmlessError, OSError) as problem:
        error = printable(harness.scrub(str(problem)))
        advice = f"Mend {info.location}, or run `harmless plugin disable {info.name}`."
        harness.warn(printable(f"Plugin {info.name!r} did not load: {error}\n{advice}"))
        return Program(replace(info, status="failed", error=error))
    for text in answer.problems:
        harness.warn(printable(f"In plugin {info.name!r}, {text}"))
    return Program(replace(info, version=answer.manifest.version), answer.manifest)


async def _answer(harness: Harness, info: PluginInfo, retry: bool) -> _Answer:
    path = Path(info.location)
    status = path.stat()
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    cache = harness.data_dir / "executables" / f"{sha256(os.fsencode(path)).hexdigest()}.json"
    with suppress(OSError, ValueError, msgspec.DecodeError):
        kept = msgspec.json.decode(cache.read_bytes(), type=_Answer)
        if (kept.version, kept.stamp) == (_VERSION, stamp) and (kept.manifest or not retry):
            return kept
    try:
        # Not in the project, which may be untrusted and hold modules that a script would import.
        text = await run_program(harness, info, "spec", cwd=path.parent)
        answer = _Answer(_VERSION, stamp, *read_manifest(text))
    except TimedOut as error:
        # The one failure that is kept, because it would delay every start.
        problem = f"{error}\n`harmless plugin list` tries it again."
        answer = _Answer(_VERSION, stamp, None, [harness.scrub(problem)])
    with suppress(OSError):
        write_private(cache, msgspec.json.encode(answer))
    return answer
