"""What a program answers to `spec`."""

import re
from hashlib import sha256
from typing import Annotated, Any

import msgspec
from jsonschema import Draft7Validator, SchemaError  # type: ignore[import-untyped]
from msgspec import Meta

from harmless_hookspecs import HarmlessError, Record, to_json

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
    try:
        if len(to_json(tool.input_schema)) > _LARGEST_SCHEMA:
            return f"its input_schema is over {_LARGEST_SCHEMA:,} characters"
        Draft7Validator.check_schema(tool.input_schema, format_checker=None)
    except SchemaError as error:
        return f"its input_schema is not valid ({error.message:.200})"
    except RecursionError:
        return "its input_schema is nested too deeply"
    return None
