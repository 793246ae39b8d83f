"""Write the two reference pages, of every hook and of the contract's names, from the source."""

import ast
import re
from itertools import groupby

from declarations import (
    Function,
    annotation,
    exported,
    files,
    find,
    hookspecs,
    name_of,
    parameters,
    parsed,
)
from members import ROOT, members

PAGE = ROOT / "docs/hook-reference.md"
NAMES_PAGE = ROOT / "docs/contract-reference.md"
CONTRACT = "harmless_hookspecs"

_OPENING = """\
# Hooks

Every hook of the kernel and of the bundled plugins. [Writing a plugin](plugins.md) is the guide.
Hooks that run your shell commands are [another thing](../plugins/guards/hooks/README.md).
`scripts/hook_reference.py` makes this page from the source.
"""
_OWN_HOOKS = """\
Implement these with `@hookimpl(optionalhook=True)`, so that your plugin still loads when the one
that calls them is absent. If you import one of their types, do it inside the hook.
"""
_NAMES_OPENING = """\
# The contract

Every name that `harmless_hookspecs` exports. [Writing a plugin](plugins.md) is the guide.
`scripts/hook_reference.py` makes this page from the source.

The fields of a `Value`, a `Record` or an `Event` are also its constructor's arguments, in order.
"""
_DEFINED_ELSEWHERE = {
    "replace": "`replace(value, field=...)` makes a changed copy of a `Value` or a `Record`.",
    "specifications": "The module that declares [the kernel's hooks](hook-reference.md).",
}


def names_page() -> str:
    homes = {n: find(CONTRACT, n) for n in exported(CONTRACT) if n not in _DEFINED_ELSEWHERE}
    parts = [_NAMES_OPENING]
    for module in sorted({found.module for found in homes.values() if found}):
        tree = parsed(module)
        title = module.rpartition(".")[2].capitalize()
        parts += [f"## {title}", (ast.get_docstring(tree) or "").partition("\n\n")[0]]
        # Of a function's overloads, the last has the docstring.
        places = {name_of(node): place for place, node in enumerate(tree.body)}
        for name in (n for n in places if (found := homes.get(n)) and found.module == module):
            parts += [
                f"### `{name}`",
                f"```python\n{_declaration(module, name, places[name])}\n```",
            ]
    parts += ["## Others", *(f"### `{n}`\n\n{text}" for n, text in _DEFINED_ELSEWHERE.items())]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _declaration(module: str, name: str, place: int) -> str:
    """Its source, without the bodies of functions and without what is private."""
    body, lines = parsed(module).body, files()[module].read_text("utf-8").splitlines()
    node = last = body[place]
    if isinstance(node, Function | ast.ClassDef):
        is_explained = bool(ast.get_docstring(node))
        overloads = [other for other in body[:place] if name_of(other) == name]
        node = overloads[0] if overloads else node
    else:
        last = body[min(place + 1, len(body) - 1)]
        is_explained = isinstance(last, ast.Expr)
    if not is_explained:
        raise SystemExit(f"{name} in {module} has no docstring.")
    kept = {number: lines[number - 1] for number in _span(node, last)}
    for inner in last.body if isinstance(last, ast.ClassDef) else [last]:
        hidden = range(0)
        if name_of(inner).startswith("_") and name_of(inner) not in ("__init__", "__call__"):
            hidden = _span(inner, inner)
        elif isinstance(inner, Function) and inner.name != "__init__":
            first = inner.body[0]
            if ast.get_docstring(inner):
                hidden = range(_span(first, first).stop, _span(inner, inner).stop)
            elif ast.unparse(first) != "...":
                hidden = _span(first, inner)
                kept[hidden.start - 1] += " ..."
        kept = {number: line for number, line in kept.items() if number not in hidden}
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept.values())).strip()


def _span(first: ast.stmt, last: ast.stmt) -> range:
    start = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
    return range(start, (last.end_lineno or start) + 1)


def page() -> str:
    by_package = groupby(hookspecs(), lambda hook: hook[0].partition(".")[0])
    hooks = {package: list(found) for package, found in by_package}
    own = hooks.pop(CONTRACT)
    rules = (ast.get_docstring(parsed(own[0][0])) or "").partition("\n\n")[2]
    parts = [
        _OPENING,
        "## The kernel's hooks",
        rules,
        f"Their types come from [`{CONTRACT}`]({NAMES_PAGE.name}).",
    ]
    parts += [_entry(*hook) for hook in own]
    parts += ["## The plugins' hooks", _OWN_HOOKS]
    parts += [_entry(*hook) for package in sorted(hooks) for hook in hooks[package]]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def own_types(module: str, hook: Function) -> dict[str, str]:
    """The types in a hook's signature that a plugin or a library defines, and their packages."""
    names = re.findall(r"\b[A-Z]\w+", f"{parameters(hook)} {annotation(hook.returns)}")
    found = {name: find(module, name) for name in names}
    packages = {name: where.module.partition(".")[0] for name, where in found.items() if where}
    return {name: package for name, package in packages.items() if package != CONTRACT}


def _entry(module: str, hook: Function) -> str:
    if not (text := ast.get_docstring(hook)):
        raise SystemExit(f"The hook {hook.name} in {module} has no docstring.")
    lines = []
    for name, package in own_types(module, hook).items():
        if name not in exported(package):
            raise SystemExit(f"The hook {hook.name} uses {name}, which {package} does not export.")
        lines.append(f"from {package} import {name}\n")
    signature = f"def {hook.name}({parameters(hook)}) -> {annotation(hook.returns)}: ..."
    code = "".join([*lines, "\n" if lines else "", _wrapped(signature)])
    return f"### `{hook.name}`\n\n```python\n{code}\n```\n\n{text}\n\n{_owner(module)}".strip()


def _wrapped(signature: str) -> str:
    if len(signature) <= 100:
        return signature
    return signature.replace("(", "(\n    ", 1).replace(") ->", "\n) ->", 1)


def _owner(module: str) -> str:
    [member] = [member for member in members() if member.package == module.partition(".")[0]]
    if member.package == CONTRACT:
        return ""
    readme = member.folder.relative_to(ROOT) / "README.md"
    return f"It belongs to [{member.folder.name}](../{readme})."


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
    NAMES_PAGE.write_text(names_page(), "utf-8")
