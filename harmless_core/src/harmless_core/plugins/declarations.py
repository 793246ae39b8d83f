"""What a plugin has to offer, as data. pluggy finds its hooks and checks them."""

import inspect
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import pluggy

from harmless_hookspecs import Condition, HarmlessError, Value, specifications

from .stand_ins import StandIn

T = TypeVar("T")

KERNEL_HOOKS = {n for n, found in vars(specifications).items() if hasattr(found, "harmless_spec")}


class Hook(Value, frozen=True, omit_defaults=True):
    """One plugin's implementation of a hook."""

    name: str
    attribute: str
    arguments: tuple[str, ...] = ()
    defaulted: tuple[str, ...] = ()
    """Arguments that it takes if the hook has them."""
    order: int = 0
    optional: bool = False
    is_async: bool = False
    when: tuple[Condition, ...] = ()
    answer: tuple[StandIn, ...] | None = None
    """What it returns, if that is the same every time."""


class Spec(Value, frozen=True):
    """A hook that a plugin adds."""

    name: str
    arguments: tuple[str, ...]
    home: str


class Declaration(Value, frozen=True, omit_defaults=True):
    hooks: tuple[Hook, ...] = ()
    specs: tuple[Spec, ...] = ()
    varies: bool = False
    """Only an import can tell which hooks the plugin has this time."""


def declaration_of(plugin: object) -> Declaration:
    manager = pluggy.PluginManager("harmless")
    manager.add_hookspecs(specifications)
    manager.register(plugin, getattr(plugin, "__name__", None))
    marked = (name for name in dir(plugin) if manager.parse_hookimpl_opts(plugin, name))
    attributes = {getattr(plugin, name): name for name in marked}
    hooks = tuple(
        _hook(caller, found, attributes[found.function])
        for caller in manager.get_hookcallers(plugin) or ()
        for found in caller.get_hookimpls()
    )
    answers = (
        listed(finish(getattr(plugin, hook.attribute)(), hook.name), object, hook.name)
        for hook in hooks
        if hook.name == "register_hookspecs"
    )
    return Declaration(hooks, tuple(spec for a in answers for home in a for spec in _specs(home)))


def fits(declaration: Declaration, module: object) -> bool:
    """A quick check that a module still has just these hooks, with these conditions."""
    marked = {
        name: tuple(getattr(found, "harmless_when", ()))
        for name, found in vars(module).items()
        if inspect.isroutine(found) and hasattr(found, "harmless_impl")
    }
    return marked == {hook.attribute: hook.when for hook in declaration.hooks}


def asked_for(hook: Hook) -> set[str]:
    """The arguments that an implementation and its conditions need."""
    needed = set(hook.arguments)
    for asked in hook.when:
        uses = {"event": asked.event, "effects": asked.effect or asked.changes, "call": asked.tool}
        needed.update(asked.arguments, filter(uses.get, uses))
        needed.update(["session"] * (asked.child is not None))
    return needed


def listed(answer: Any, kind: type[T], hook: str) -> list[T]:
    """What a `register_*` hook answered, as a checked list."""
    if answer is None:
        return []
    items = list(answer) if isinstance(answer, Iterable) and not isinstance(answer, str) else None
    if items is None or not all(isinstance(item, kind) for item in items):
        wanted = getattr(kind, "__name__", kind)
        raise TypeError(f"{hook} must return a list of {wanted}, not {answer!r:.200}")
    return items


def finish(answer: Any, hook: str) -> Any:
    if not inspect.iscoroutine(answer):
        return answer
    try:
        answer.send(None)
    except StopIteration as done:
        return done.value
    answer.close()
    raise HarmlessError(f"{hook} cannot wait for anything, as its answer is needed at once.")


def _hook(caller: pluggy.HookCaller, found: pluggy.HookImpl, attribute: str) -> Hook:
    if found.wrapper or found.hookwrapper:
        raise HarmlessError(
            f"{caller.name} is a pluggy wrapper, which cannot await. Use around_tool."
        )
    hook = Hook(
        caller.name,
        attribute,
        found.argnames,
        found.kwargnames,
        found.trylast - found.tryfirst,
        found.optionalhook,
        inspect.iscoroutinefunction(found.function),
        tuple(getattr(found.function, "harmless_when", ())),
    )
    if caller.spec and hook.when:
        if not caller.spec.argnames:
            raise HarmlessError(f"{hook.name} runs while plugins load, so it takes no `when`.")
        if unknown := asked_for(hook) - set(caller.spec.argnames):
            raise HarmlessError(f"The `when` of {hook.name} needs arguments it lacks: {unknown}.")
    return hook


def _specs(home: Any) -> Iterator[Spec]:
    manager = pluggy.PluginManager("harmless")
    manager.add_hookspecs(home)
    name = f"{getattr(home, '__module__', '')}.{getattr(home, '__name__', '')}".lstrip(".")
    for caller in vars(manager.hook).values():
        yield Spec(caller.name, caller.spec.argnames + caller.spec.kwargnames, name)
