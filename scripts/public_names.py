"""Write tests/hookspecs/public_names.txt: what the user docs show, and so programs may rely on.

It needs every member installed. A line that goes or changes may break such a program.
"""

import ast
import asyncio
import os
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import chain
from types import SimpleNamespace
from typing import Any, get_args, get_origin

import click
import msgspec
from declarations import (
    Declaration,
    Function,
    annotation,
    decorators,
    exported,
    find,
    hookspecs,
    name_of,
    parameters,
    parsed,
)
from members import ROOT, members

from harmless_core import Harness, root_flags
from harmless_core.config.core import CORE_SETTINGS
from harmless_core.turn.deferred import spec_of
from harmless_hookspecs import Tool
from harmless_server.app import make_app

SNAPSHOT = ROOT / "tests/hookspecs/public_names.txt"
PACKAGES = [*(member.package for member in members()), "harmless_core.testing"]

# Its public members are those of the protocol with its name.
_ONLY_CONSTRUCTED = "harmless_core.Harness"
_KINDS = ("property", "cached_property", "classmethod", "staticmethod", "asynccontextmanager")


async def snapshot() -> str:
    paths = ((p, n) for p in PACKAGES for n in exported(p) if shown(f"{p}.{n}"))
    names = (_described(f"{p}.{n}", find(p, n)) for p, n in paths)
    hooks = (f"hook {hook.name}{_signature(hook)}" for _, hook in hookspecs())
    with tempfile.TemporaryDirectory() as folder:
        async with Harness(folder, home=os.path.join(folder, "home"), safe=True) as harness:
            flags = [f"harmless {_parameter(flag)}" for flag in root_flags(harness)]
            flags = [flag for flag in flags if _is_flag_shown("harmless", flag.split()[1])]
            known = await harness.commands()
            commands = [_command(f"harmless {name}", load()) for name, load in known.items()]
            tables = await harness.hooks.strict.collect("register_settings")
    keys = (_keys(one.table, one.model) for one in chain([CORE_SETTINGS], *tables))
    groups = (chain(*names), hooks, chain(flags, *commands), chain(*keys), _tools(), _routes())
    return "\n".join("".join(f"{line}\n" for line in sorted(set(group))) for group in groups)


def shown(name: str) -> bool:
    """Whether the code on one page of the user docs has every word of a name."""
    words = set(re.findall(r"[\w-]+", name))
    if name.startswith("harmless_hookspecs."):  # Its reference page shows all that is public.
        return not name.rpartition(".")[2].startswith("_")
    return any(words <= page for page in _pages())


@cache
def _pages() -> list[set[str]]:
    """The words in each page's code, with the packages that the page is about."""
    general = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.*")]
    about = dict.fromkeys(general, "")
    about |= {m.folder / "README.md": f"{m.package} {m.folder.name}" for m in members()}
    del about[ROOT / "docs/development.md"], about[ROOT / "docs/contract-reference.md"]
    pages = []
    for file, subject in about.items():
        text = file.read_text("utf-8")
        if file.suffix == ".md":
            text = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
        pages.append(set(re.findall(r"[\w-]+", f"harmless {subject} {text}")))
    return pages


def _is_flag_shown(command: str, spellings: str) -> bool:
    # Pages say of a whole table of commands that each takes --json.
    return any(flag == "--json" or shown(f"{command} {flag}") for flag in spellings.split("/"))


def _described(path: str, found: Declaration | None) -> Iterator[str]:
    match found and found.node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            assert found
            yield from _overloads(path, found)
        case ast.ClassDef():
            assert found
            yield from _class(path, found)
        case ast.Assign([ast.Name(name)], value) if name[0].isupper() and not name.isupper():
            yield f"{path} = {annotation(value)}"
        case ast.AnnAssign(_, kind):
            yield f"{path}: {annotation(kind)}"
        case _:
            yield path


def _overloads(path: str, found: Declaration) -> Iterator[str]:
    for node in ast.walk(parsed(found.module)):
        if isinstance(node, Function) and node.name == name_of(found.node) and not node.col_offset:
            yield f"{path}{_signature(node)}"


def _class(path: str, found: Declaration) -> Iterator[str]:
    """The fields stand on one line, because their order counts."""
    assert isinstance(found.node, ast.ClassDef)
    heads = [ast.unparse(head) for head in (*found.node.bases, *found.node.keywords)]
    body = _body(found)
    fields = [node for node in body if isinstance(node, ast.AnnAssign | ast.Assign)]
    listed = "; ".join(_field(node) for node in fields if shown(f"{path}.{name_of(node)}"))
    bases = ", ".join(head for head in heads if not head.startswith("_"))
    yield f"{path}: class({bases}) {listed}".strip()
    for node in (node for node in body if isinstance(node, Function)):
        is_public = shown(f"{path}.{node.name}") and path != _ONLY_CONSTRUCTED
        if is_public or (
            node.name.endswith("__") and node.name not in ("__post_init__", "__repr__")
        ):
            yield f"{path}.{node.name}{_signature(node)}"
        if node.name == "__init__" and path != _ONLY_CONSTRUCTED:
            yield from (f"{path}.{name}" for name in _attributes(node) if shown(f"{path}.{name}"))


def _body(found: Declaration) -> list[ast.stmt]:
    """With what it inherits from classes that have no lines of their own."""
    assert isinstance(found.node, ast.ClassDef)
    inherited = []
    for name in (annotation(base).partition("[")[0] for base in found.node.bases):
        base = find(found.module, name)
        if base and name not in exported(base.module.partition(".")[0]):
            inherited += _body(base)
    return inherited + found.node.body


def _field(node: ast.AnnAssign | ast.Assign) -> str:
    kind = f": {annotation(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
    return name_of(node) + kind + (f" = {ast.unparse(node.value)}" if node.value else "")


def _attributes(constructor: Function) -> Iterator[str]:
    for node in ast.walk(constructor):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()) if not name.startswith("_"):
                yield name


def _signature(function: Function) -> str:
    marks = ["async"] * isinstance(function, ast.AsyncFunctionDef)
    marks += [mark.removeprefix("cached_") for mark in decorators(function) if mark in _KINDS]
    note = f"  [{', '.join(marks)}]" if marks else ""
    return f"({parameters(function)}) -> {annotation(function.returns)}{note}"


def _command(path: str, command: click.Command) -> Iterator[str]:
    if not shown(path):
        return
    arguments = [_parameter(p) for p in command.params if isinstance(p, click.Argument)]
    yield " ".join([path, *arguments])
    options = [_parameter(p) for p in command.params if isinstance(p, click.Option)]
    yield from (f"{path} {one}" for one in options if _is_flag_shown(path, one.split()[0]))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            inner = command.get_command(context, name)
            assert inner
            yield from _command(f"{path} {name}", inner)


def _parameter(parameter: click.Parameter) -> str:
    choices = "|".join(map(str, getattr(parameter.type, "choices", ())))
    more = "..." if parameter.multiple or parameter.nargs < 0 else ""
    if not isinstance(parameter, click.Option):
        word = (choices or str(parameter.name).upper()) + more
        return word if parameter.required else f"[{word}]"
    value = "" if parameter.is_flag or parameter.count else f" {choices or 'VALUE'}"
    required = " (required)" if parameter.required else ""
    return f"{'/'.join([*parameter.opts, *parameter.secondary_opts])}{value}{more}{required}"


def _keys(path: str, kind: object) -> Iterator[str]:
    """`*` stands for a name of the user's choice."""
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        for field in msgspec.structs.fields(kind):
            inner = f"{path}.{field.encode_name}".lstrip(".")
            if shown(inner):
                yield f"setting {inner}"
            yield from _keys(inner, field.type)
    for argument in get_args(kind):
        yield from _keys(f"{path}.*" if get_origin(kind) is dict else path, argument)


def _tools() -> Iterator[str]:
    """Rules, hooks and skills name tools and their arguments."""
    for member in members():
        source = member.folder / "src"
        for file in source.rglob("*.py"):
            if re.search(rb"^@tool|^\w+ = Tool\(", file.read_bytes(), re.MULTILINE):
                module = ".".join(file.relative_to(source).with_suffix("").parts)
                for found in vars(import_module(module.removesuffix(".__init__"))).values():
                    if isinstance(found, Tool) and shown(found.name):
                        yield from _arguments(f"tool {found.name}", spec_of(found).parameters)


def _arguments(path: str, schema: dict[str, Any]) -> Iterator[str]:
    yield path
    for name, inner in schema.get("properties", {}).items():
        if not shown(f"{path.removeprefix('tool ')} {name}"):
            continue
        required = " (required)" if name in schema.get("required", ()) else ""
        yield f"{path} {name}: {_kind(inner)}{required}"
        yield from list(_arguments(f"{path} {name}", inner.get("items", inner)))[1:]


def _kind(schema: dict[str, Any]) -> str:
    kinds = schema.get("enum") or [_kind(each) for each in schema.get("anyOf", ())]
    return "|".join(map(str, kinds)) or str(schema.get("type", "any"))


def _routes() -> Iterator[str]:
    hub: Any = SimpleNamespace(settings=SimpleNamespace(publish=False))
    for path, methods in make_app(hub).openapi()["paths"].items():
        if shown(re.sub("{.*?}", "", path)):
            yield from (f"route {method.upper()} {path}" for method in methods)


if __name__ == "__main__":
    SNAPSHOT.write_text(asyncio.run(snapshot()), "utf-8")
