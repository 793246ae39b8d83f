"""The plugins of one harness, their hooks, and what became of each."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pluggy

from harmless_hookspecs import HarmlessError, did_you_mean

from ..config.schema import NotLoaded
from ..journal import Journal, acting_as, format_error
from .declarations import (
    KERNEL_HOOKS,
    Declaration,
    Hook,
    Spec,
    asked_for,
    declaration_of,
    finish,
    fits,
    listed,
)
from .discovery import Plugin, Status, explain_failure
from .manifest import Manifest, recording


class Implementation:
    """One plugin's hook. Calling it imports the plugin, unless the manifest has the answer."""

    __slots__ = ("_function", "_registry", "hook", "plugin", "plugin_name")

    def __init__(self, registry: "Registry", plugin: Plugin, hook: Hook) -> None:
        self._registry, self.plugin, self.plugin_name = registry, plugin, plugin.name
        self.hook = hook
        self._function: Callable[..., Any] | None = None

    def __call__(self, arguments: Mapping[str, Any]) -> Any:
        hook = self.hook
        is_table = hook.name == "register_settings"  # Its stand-in is for the kernel alone.
        if hook.answer is not None and self.plugin.imported is None and not is_table:
            return self.stand_ins()
        function = self._function or self.find()
        named = map(arguments.__getitem__, hook.arguments)
        if not hook.defaulted:
            return function(*named)
        return function(*named, **{k: arguments[k] for k in hook.defaulted if k in arguments})

    def stand_ins(self) -> list[Any]:
        return [item.revived(self._real) for item in self.hook.answer or ()]

    def find(self) -> Callable[..., Any]:
        if self._function is None:
            self._function = getattr(self._registry.imported(self.plugin), self.hook.attribute)
        return self._function

    def _real(self, name: str) -> Any:
        for item in self.find()(*[None] * len(self.hook.arguments)):
            if name == (getattr(item, "name", None) or item.table):
                return item
        raise NotLoaded(f"Plugin {self.plugin_name!r} has changed. Start Harmless again.")


class Registry:
    def __init__(self, journal: Journal, manifest: Manifest) -> None:
        self.plugins: dict[str, Plugin] = {}
        self.warn: Callable[[str], None] = lambda text: None
        """Tells of a plugin that fails after the start."""
        self._journal, self._manifest = journal, manifest
        self._specs: dict[str, Spec] = {}
        self.hooks: dict[str, list[Implementation]] = {}

    def add(self, plugin: Plugin, disabled: Collection[str], held: Status | None = None) -> None:
        """List a plugin, and load it unless it is disabled or `held` says why not."""
        if plugin.name in self.plugins:
            plugin.name = f"{plugin.source}:{plugin.name}"
        self.plugins[plugin.name] = plugin
        plugin.status = "disabled" if plugin.name in disabled else held or "loaded"
        if plugin.status == "loaded":
            with self.attempt(plugin):
                self._declare(plugin)

    def unload(self, plugin: Plugin, status: Status, error: str | None = None) -> None:
        plugin.status, plugin.error, plugin.declaration = status, error, Declaration()
        for name, found in self.hooks.items():
            self.hooks[name] = [each for each in found if each.plugin is not plugin]

    def imported(self, plugin: Plugin) -> object:
        if plugin.imported is None and plugin.status != "failed":
            with self.attempt(plugin):
                plugin.imported = plugin.load()
            if plugin.imported is None:
                self.warn(failure_notice(plugin))
        if plugin.imported is None:
            raise NotLoaded(failure_notice(plugin))
        return plugin.imported

    def loaded(self) -> list[Plugin]:
        return [plugin for plugin in self.plugins.values() if plugin.status == "loaded"]

    def broken_guards(self) -> list[str]:
        return [p.name for p in self.plugins.values() if p.status == "failed" and p.may_guard]

    def implementations(self, hook: str) -> list[Implementation]:
        """In the order in which they are called."""
        if hook not in self.hooks:
            raise HarmlessError(
                f"This needs the hook {hook!r}, which no loaded plugin declares. "
                "See what is disabled in `harmless plugin list`."
            )
        return self.hooks[hook]

    def declared(self, plugin: Plugin, name: str, kind: type) -> list[Any]:
        """The answer to one of the hooks that run at load, where there may be no event loop."""
        items: list[Any] = []
        for hook in plugin.declaration.hooks:
            if hook.name == name:
                found = Implementation(self, plugin, hook)
                is_known = hook.answer is not None
                items += (
                    found.stand_ins() if is_known else listed(finish(found({}), name), kind, name)
                )
        return items

    def connect_hooks(self) -> None:
        """Once all are added. A hook that would not be called as expected fails its plugin."""
        hooks: dict[str, list[Implementation]] = {n: [] for n in (*KERNEL_HOOKS, *self._specs)}
        for plugin in self.loaded():
            own = [hook for hook in plugin.declaration.hooks if hook.name not in KERNEL_HOOKS]
            if problem := next(filter(None, map(self._problem, own)), None):
                self.unload(plugin, "failed", f"{plugin.location}: {problem}")
                continue
            for hook in plugin.declaration.hooks:
                hooks.setdefault(hook.name, []).append(Implementation(self, plugin, hook))
        for found in hooks.values():
            found.sort(key=lambda each: (each.hook.order, each.plugin_name))
        self.hooks = hooks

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

    def _declare(self, plugin: Plugin) -> None:
        entry = plugin.entry
        known = self._manifest.checked(entry).declaration if entry else None
        if plugin.may_guard or not known or known.varies:
            plugin.imported = plugin.load()
        if entry and not known:
            known = recording().recorded(plugin.imported)
            self._manifest.keep(entry, known, None)
        if module := entry.module if entry else getattr(plugin.imported, "__name__", ""):
            self._journal.homes[module] = plugin.name
        if entry:
            self._journal.homes.setdefault(module.partition(".")[0], plugin.name)
        # What a guard has now counts, not what it had.
        if known and not known.varies and (not plugin.may_guard or fits(known, plugin.imported)):
            plugin.declaration = known
        else:
            plugin.declaration = declaration_of(plugin.imported)
        for spec in plugin.declaration.specs:
            # A library's hooks are declared by each of its users.
            if spec.name in KERNEL_HOOKS or self._specs.setdefault(spec.name, spec) != spec:
                raise HarmlessError(f"The hook {spec.name!r} is declared elsewhere already.")

    def _problem(self, hook: Hook) -> str | None:
        if spec := self._specs.get(hook.name):
            unknown = asked_for(hook) - set(spec.arguments)
            return f"The hook {hook.name} has no argument {unknown}." if unknown else None
        known = [*KERNEL_HOOKS, *self._specs]
        return (
            None
            if hook.optional
            else f"There is no hook {hook.name!r}.{did_you_mean(hook.name, known)}"
        )


def failure_notice(plugin: Plugin) -> str:
    blocked = "No change is allowed until you mend" if plugin.may_guard else "Mend"
    return (
        f"Plugin {plugin.name!r} did not load: {plugin.error}\n"
        f"{blocked} it or run `harmless plugin disable {plugin.name}`."
    )
