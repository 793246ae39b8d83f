"""Telling from its source whether a hook gives the same answer in every project and process.

It does if it only returns a value that is spelt out, there or at the top of a module. Whatever
is in doubt is not fixed, which costs an import and nothing else.
"""

import ast
import builtins
import inspect
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from harmless_hookspecs import Record

from .declarations import KERNEL_HOOKS

# What these make depends on their arguments alone.
_PURE = {"harmless_hookspecs", "annotated_types", "attr", "attrs", "click", "msgspec", "pydantic"}
_OF_TYPES = {*_PURE, "typing", "typing_extensions"}
_DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef


def has_fixed_answer(hook: Callable[..., Any]) -> bool:
    module = sys.modules.get(hook.__module__)
    if not (module and inspect.isfunction(hook)) or hook.__qualname__ != hook.__name__:
        return False
    uses_its_own = hook.__code__.co_cellvars or vars(module).keys() & hook.__code__.co_varnames
    if uses_its_own or hasattr(hook, "__wrapped__"):
        return False
    match _binding(module, hook.__name__):
        case ast.FunctionDef(
            body=[ast.Return(value)] | [ast.Expr(ast.Constant()), ast.Return(value)]
        ):
            return _is_spelt_out(value, module, set())
    return False


def has_fixed_hooks(plugin: object) -> bool:
    """False if which hooks it has may hang on what it finds as it is imported."""
    plain = (*_DEFINITIONS, ast.Import, ast.ImportFrom)
    return isinstance(plugin, ModuleType) and not any(
        _touched(statement) & {"hookimpl", "*", *KERNEL_HOOKS}
        for statement in _statements(plugin)
        if not isinstance(statement, plain)
    )


def _is_spelt_out(node: ast.AST | None, module: ModuleType, seen: set[object]) -> bool:
    """Of a function or a class, all counts that could show in a schema."""
    parts: Iterable[ast.AST | None]
    match node:
        case ast.Name(name) if name in vars(module):
            return _is_constant(module, name, seen)
        case ast.Constant(str(name)) if name[:1].isupper() and name in vars(module):
            return _is_constant(module, name, seen)  # It may be a forward reference.
        case ast.Name(name):
            return name == "Session" or isinstance(getattr(builtins, name, None), type)
        case ast.Attribute(ast.Name(name), part) if inspect.ismodule(vars(module).get(name)):
            return _is_constant(vars(module)[name], part, seen)
        case None | ast.Constant() | ast.Pass():
            return True
        case ast.Lambda(taken):
            parts = [taken]
        case ast.arguments():
            named = (*node.posonlyargs, *node.args, *node.kwonlyargs)
            parts = [*node.defaults, *node.kw_defaults, *(_unquoted(a.annotation) for a in named)]
        case ast.FunctionDef(_, taken, _, marks) | ast.AsyncFunctionDef(_, taken, _, marks):
            parts = [taken, *map(_as_call, marks)]
        case ast.ClassDef(_, bases, keywords, body, marks):
            fields = (s for s in body if not isinstance(s, ast.FunctionDef | ast.AsyncFunctionDef))
            parts = [*bases, *keywords, *fields, *map(_as_call, marks)]
        case ast.Call(function, arguments, keywords) if _is_pure(function, module):
            parts = [function, *arguments, *keywords]
        case ast.AnnAssign(_, annotation, value):
            parts = [_unquoted(annotation), value]
        case ast.List(items) | ast.Tuple(items) | ast.JoinedStr(items):
            parts = items
        case ast.Dict(keys, values):
            parts = [*keys, *values]
        case ast.Subscript(one, other) | ast.BinOp(one, _, other):
            parts = [one, other]
        case ast.Starred(value) | ast.FormattedValue(value) | ast.Attribute(value):
            parts = [value]
        case ast.keyword(_, value) | ast.Assign(_, value) | ast.UnaryOp(_, value) | ast.Expr(value):
            parts = [value]
        case _:
            return False
    return all(_is_spelt_out(part, module, seen) for part in parts)


def _is_constant(module: ModuleType, name: str, seen: set[object]) -> bool:
    package, value = module.__name__.partition(".")[0], getattr(module, name, None)
    if package in _OF_TYPES or inspect.ismodule(value) or (module, name) in seen:
        return True
    if (isinstance(value, type) or inspect.isfunction(value)) and _package(value) in _OF_TYPES:
        return True  # However it was imported.
    if package in sys.stdlib_module_names:
        return isinstance(value, type)
    seen.add((module, name))
    match None if _is_changed(module, name) else _binding(module, name):
        case None:
            return False
        case ast.ImportFrom(source, aliases, level):
            [original] = [alias.name for alias in aliases if (alias.asname or alias.name) == name]
            origin = sys.modules[resolve_name("." * level + (source or ""), module.__package__)]
            return _is_constant(origin, original, seen)
        case definition:
            return _is_spelt_out(definition, module, seen)


def _unquoted(annotation: ast.expr | None) -> ast.AST | None:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        with suppress(SyntaxError):
            return ast.parse(annotation.value, mode="eval").body
    return annotation


def _as_call(decorator: ast.expr) -> ast.Call:
    return decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])


def _is_pure(function: ast.expr, module: ModuleType) -> bool:
    found: Any = module
    for name in ast.unparse(function).partition("[")[0].split("."):  # As in `StateKey[int](...)`.
        found = getattr(found, name, None)
    is_record = isinstance(found, type) and issubclass(found, Record)
    return is_record or _package(found) in _PURE


def _package(found: object) -> str:
    return str(getattr(found, "__module__", "")).partition(".")[0]


def _binding(module: ModuleType, name: str) -> ast.stmt | None:
    """The statement that defines a name, unless others at the top of the module may change it."""
    found = [statement for statement in _statements(module) if name in _touched(statement)]
    return found[0] if len(found) == 1 and name in _defined(found[0]) else None


@cache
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
        case ast.Assign([ast.Tuple(targets)]) if all(isinstance(t, ast.Name) for t in targets):
            return [ast.unparse(target) for target in targets]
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
