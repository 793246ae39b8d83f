"""Telling from its source whether a hook gives the same answer in every project and process.

It does if it only returns a value that is spelt out, there or at the top of a module. Whatever
is in doubt is not fixed, which costs an import and nothing else.
"""

import ast
import inspect
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from .declarations import KERNEL_HOOKS

# What these make depends on their arguments alone.
_PURE = {"harmless_hookspecs", "annotated_types", "attr", "click", "msgspec", "pydantic"}
_BRANCHES = ast.If, ast.Try, ast.With, ast.For, ast.Match
_DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef


def has_fixed_answer(hook: Callable[..., Any]) -> bool:
    module = sys.modules.get(hook.__module__)
    if not (module and inspect.isfunction(hook)) or hook.__qualname__ != hook.__name__:
        return False
    if hasattr(hook, "__wrapped__") or set(hook.__code__.co_varnames) & set(vars(module)):
        return False
    match _binding(module, hook.__name__):
        case ast.FunctionDef(
            body=[ast.Return(value)] | [ast.Expr(ast.Constant()), ast.Return(value)]
        ):
            return _is_spelt_out(value, module)
    return False


def has_fixed_hooks(plugin: object) -> bool:
    """False if which hooks it has may hang on what it finds as it is imported."""
    if not isinstance(plugin, ModuleType):
        plugin = sys.modules.get(getattr(plugin, "__module__", ""))
    branches = (s for s in _statements(plugin) if isinstance(s, _BRANCHES))
    return not any(_touched(branch) & {"hookimpl", "*", *KERNEL_HOOKS} for branch in branches)


def _is_spelt_out(node: ast.AST | None, module: ModuleType) -> bool:
    def each(nodes: Iterable[ast.AST | None]) -> bool:
        return all(_is_spelt_out(inner, module) for inner in nodes)

    match node:
        case None | ast.Constant() | ast.Lambda():
            return True
        case ast.List(items) | ast.Tuple(items) | ast.JoinedStr(items):
            return each(items)
        case ast.Dict(keys, values):
            return each([*keys, *values])
        case ast.Starred(value) | ast.keyword(_, value) | ast.FormattedValue(value):
            return each([value])
        case ast.Call(function, arguments, keywords):
            return _is_pure(function, module) and each([*arguments, *keywords])
        case ast.Name(name):
            return _is_constant(module, name)
        case ast.Attribute(ast.Name(name) as owner, attribute):
            inner = vars(module).get(name)
            if isinstance(inner, ModuleType):
                return _is_constant(inner, attribute)
            return each([owner]) and (attribute[:2] == "__" or not isinstance(inner, type))
    return False


def _is_constant(module: ModuleType, name: str) -> bool:
    if isinstance(vars(module).get(name), type | ModuleType):
        return True
    match _binding(module, name):
        case ast.Assign(_, value) | ast.AnnAssign(_, _, value) if not _is_changed(module, name):
            return _is_spelt_out(value, module)
        case ast.ImportFrom(source, aliases, level) if not _is_changed(module, name):
            [original] = [alias.name for alias in aliases if (alias.asname or alias.name) == name]
            origin = sys.modules[resolve_name("." * level + (source or ""), module.__package__)]
            return _is_constant(origin, original)
        case ast.FunctionDef(_, taken, _, marks) | ast.AsyncFunctionDef(_, taken, _, marks):
            calls = [m if isinstance(m, ast.Call) else ast.Call(m, [], []) for m in marks]
            # Only a decorator makes more of a function than a thing to call.
            parts = [*calls, *taken.defaults, *taken.kw_defaults] if marks else []
            return all(_is_spelt_out(part, module) for part in parts)
    return False


def _is_pure(function: ast.expr, module: ModuleType) -> bool:
    found: Any = module
    for name in ast.unparse(function).split("."):
        found = getattr(found, name, None)
    return str(getattr(found, "__module__", "")).partition(".")[0] in _PURE


def _binding(module: ModuleType, name: str) -> ast.stmt | None:
    """The statement that defines a name, unless others at the top of the module may change it."""
    found = [statement for statement in _statements(module) if name in _touched(statement)]
    return found[0] if len(found) == 1 and name in _defined(found[0]) else None


def _is_changed(module: ModuleType, name: str) -> bool:
    """Whether some function may rebind it, or may fill it if it is a list or a dict."""
    is_mutable = isinstance(vars(module).get(name), list | dict)
    for node in (node for statement in _statements(module) for node in ast.walk(statement)):
        match node:
            case ast.Global(names) if name in names:
                return True
            case ast.Attribute(ast.Name(used)) | ast.Subscript(ast.Name(used)) if used == name:
                if is_mutable:
                    return True
    return False


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return [alias.asname or alias.name for alias in aliases]
    return [statement.name] if isinstance(statement, _DEFINITIONS) else []


@cache
def _touched(statement: ast.stmt) -> set[str]:
    if names := _defined(statement):
        return set(names)
    inner = list(ast.walk(statement))
    named = {node.id for node in inner if isinstance(node, ast.Name)}
    return named.union(*(_defined(node) for node in inner if isinstance(node, ast.stmt)))


@cache
def _statements(module: ModuleType) -> list[ast.stmt]:
    try:
        return ast.parse(inspect.getsource(module)).body
    except (OSError, TypeError, SyntaxError):
        return []
