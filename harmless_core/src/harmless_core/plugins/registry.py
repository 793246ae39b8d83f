"""The plugins of one harness, and what became of each."""

import inspect
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import pluggy

from harmless_hookspecs import HarmlessError, did_you_mean, specifications

from ..journal import Journal, acting_as, format_error
from .discovery import Plugin, Status, explain_failure

T = TypeVar("T")


class _Manager(pluggy.PluginManager):
    """pluggy's careful look at every name in every module would be a tenth of start-up."""

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        if _is_unmarked(plugin, name, "harmless_impl"):
            return None
        return super().parse_hookimpl_opts(plugin, name)

    def parse_hookspec_opts(self, module_or_class: Any, name: str) -> pluggy.HookspecOpts | None:
        if name.startswith("__") or _is_unmarked(module_or_class, name, "harmless_spec"):
            return None
        return super().parse_hookspec_opts(module_or_class, name)


def _is_unmarked(holder: object, name: str, mark: str) -> bool:
    """Known cheaply only of a module's names."""
    if type(holder) is not ModuleType:
        return False
    found = vars(holder).get(name)
    return type(found) not in (FunctionType, MethodType) or not hasattr(found, mark)


class Registry:
    def __init__(self, journal: Journal) -> None:
        self.plugins: dict[str, Plugin] = {}
        self.manager = _Manager("harmless")
        self.manager.add_hookspecs(specifications)
        self._journal = journal
        self._added_specs: list[Any] = []

    def add(self, plugin: Plugin, disabled: Collection[str], held: Status | None = None) -> None:
        """List a plugin, and load it unless it is disabled or `held` says why not."""
        if plugin.name in self.plugins:
            plugin.name = f"{plugin.source}:{plugin.name}"
        self.plugins[plugin.name] = plugin
        plugin.status = "disabled" if plugin.name in disabled else held or "loaded"
        if plugin.status == "loaded":
            with self.attempt(plugin):
                self.manager.register(plugin.load(), plugin.name)
                for specs in self.declared(plugin, "register_hookspecs", object):
                    self._add_hookspecs(specs)

    def unload(self, plugin: Plugin, status: Status, error: str | None = None) -> None:
        if self.manager.has_plugin(plugin.name):
            self.manager.unregister(name=plugin.name)
        plugin.status, plugin.error = status, error

    def loaded(self) -> list[Plugin]:
        return [plugin for plugin in self.plugins.values() if plugin.status == "loaded"]

    def broken_guards(self) -> list[str]:
        return [p.name for p in self.plugins.values() if p.status == "failed" and p.may_guard]

    def implementations(self, plugin: Plugin) -> Iterator[tuple[pluggy.HookCaller, Any]]:
        for caller in vars(self.manager.hook).values():
            for implementation in caller.get_hookimpls():
                if implementation.plugin_name == plugin.name:
                    yield caller, implementation

    def declared(self, plugin: Plugin, hook: str, kind: type[T]) -> list[T]:
        """Call one of the hooks that run at load, where there may be no event loop."""
        items: list[T] = []
        for implementation in getattr(self.manager.hook, hook).get_hookimpls():
            if implementation.plugin_name == plugin.name:
                items += listed(finish(implementation.function(), hook), kind, hook)
        return items

    def check_hooks(self) -> None:
        """Fail each plugin with a hook that would never be called as its author expects."""
        callers = vars(self.manager.hook)
        known = [name for name, caller in callers.items() if caller.has_spec()]
        for name, caller in callers.items():
            for found in caller.get_hookimpls():
                if found.wrapper or found.hookwrapper:
                    problem = f"{name} is a pluggy wrapper, which cannot await. Use around_tool."
                elif not caller.has_spec() and not found.optionalhook:
                    problem = f"There is no hook {name!r}.{did_you_mean(name, known)}"
                else:
                    continue
                plugin = self.plugins[found.plugin_name]
                self.unload(plugin, "failed", f"{plugin.location}: {problem}")

    @contextmanager
    def attempt(self, plugin: Plugin) -> Iterator[None]:
        """Run a plugin's loading code. Whatever goes wrong fails that plugin alone."""
        started = time.perf_counter()
        try:
            with acting_as(plugin.name):
                yield
        except (HarmlessError, pluggy.PluginValidationError) as error:
            self.unload(plugin, "failed", f"{plugin.location}: {' '.join(str(error).split())}")
        except (Exception, SystemExit) as error:
            self._journal.write(format_error(error), plugin.name)
            self.unload(plugin, "failed", explain_failure(error))
        plugin.seconds += time.perf_counter() - started

    def _add_hookspecs(self, specs: Any) -> None:
        """Plugins that came earlier register again, so that a bad signature fails its owner."""
        if specs in self._added_specs:  # A library's hooks are declared by each of its users.
            return
        waiting = {
            found.plugin_name: found.plugin
            for name, caller in vars(self.manager.hook).items()
            if hasattr(specs, name) and not caller.has_spec()
            for found in caller.get_hookimpls()
        }
        for name in waiting:
            self.manager.unregister(name=name)
        try:
            self.manager.add_hookspecs(specs)
            self._added_specs.append(specs)
        finally:
            for name, module in waiting.items():
                with self.attempt(self.plugins[name]):
                    self.manager.register(module, name)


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
