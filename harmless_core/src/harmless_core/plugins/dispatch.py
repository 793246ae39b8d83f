"""Calling hooks. pluggy cannot await, so order, timing and failure are settled here."""

import copy
import inspect
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

from harmless_hookspecs import Condition, HarmlessError

from ..config.schema import NotLoaded
from ..journal import Journal, current_plugin, format_error
from .declarations import finish, listed
from .registry import Implementation, Registry

Arguments = Mapping[str, Any]

# What an exception in a hook does:
#   "expected"  a HarmlessError passes through; any other is reported and counts as no answer
#   "report"    each one is reported and counts as no answer
#   "raise"     each one passes through, as a HarmlessError
OnFailure = Literal["expected", "report", "raise"]

_RANKS = {"installed": 0, "user": 1, "project": 2, "program": 3}

T = TypeVar("T")


class Dispatcher:
    def __init__(
        self,
        registry: Registry,
        journal: Journal,
        warn: Callable[[str], None],
        preferred: Iterable[str],
        matters: Callable[[Sequence[Condition], Arguments], bool],
    ) -> None:
        self.implementations = registry.implementations
        self.matters = matters
        self._registry = registry
        self._journal = journal
        self._warn = warn
        self._preferred = frozenset(preferred)
        self._on_failure: OnFailure = "expected"
        self._reported: set[tuple[str, str]] = set()

    @property
    def strict(self) -> "Dispatcher":
        view = copy.copy(self)
        view._on_failure = "raise"
        return view

    @property
    def lenient(self) -> "Dispatcher":
        view = copy.copy(self)
        view._on_failure = "report"
        return view

    async def collect(self, hook: str, /, **arguments: Any) -> list[Any]:
        answers = await self.answers(hook, arguments, object, self._on_failure)
        return [answer for _, answer in answers]

    async def first(self, hook: str, /, **arguments: Any) -> Any:
        answers = await self.answers(hook, arguments, object, self._on_failure, first=True)
        return answers[0][1] if answers else None

    async def chain(self, hook: str, subject: str, /, **arguments: Any) -> Any:
        return await self.chained(hook, subject, arguments, object, self._on_failure)

    async def merge(self, hook: str, kind: type[T], /, **arguments: Any) -> dict[str, T]:
        on_failure: OnFailure = "raise" if self._on_failure == "raise" else "report"
        winners = await self.winners(hook, kind, arguments, on_failure)
        return {name: item for name, (_, item) in winners.items()}

    async def answers(
        self,
        hook: str,
        arguments: Arguments,
        kind: Any = object,
        on_failure: OnFailure = "expected",
        *,
        first: bool = False,
    ) -> list[tuple[str, Any]]:
        """Each plugin's name with its answer, for those that gave one."""
        answers = []
        for found in self.implementations(hook):
            if (answer := await self.call(found, arguments, kind, on_failure)) is not None:
                answers.append((found.plugin_name, answer))
                if first:
                    break
        return answers

    async def chained(
        self,
        hook: str,
        subject: str,
        arguments: Arguments,
        kind: Any = object,
        on_failure: OnFailure = "expected",
    ) -> Any:
        current = dict(arguments)
        for found in self.implementations(hook):
            if (answer := await self.call(found, current, kind, on_failure)) is not None:
                current[subject] = answer
        return current[subject]

    async def winners(
        self, hook: str, kind: type[T], arguments: Arguments, on_failure: OnFailure = "report"
    ) -> dict[str, tuple[str, T]]:
        """What a `register_*` hook contributes: by name, the plugin that won and its item."""
        winners: dict[str, tuple[str, T]] = {}
        for plugin, items in await self.answers(hook, arguments, [kind], on_failure):
            for item in items:
                rival = winners.setdefault(item.name, (plugin, item))[0]
                if rival == plugin:
                    continue
                if self._rank(plugin) > self._rank(rival):
                    winners[item.name] = plugin, item
                if (plugin in self._preferred) == (rival in self._preferred):
                    self._warn(
                        f"Plugins {rival!r} and {plugin!r} both supply {item.name!r}; "
                        f"{winners[item.name][0]!r} wins. Choose with the setting plugins.prefer."
                    )
        return winners

    def at_once(self, hook: str, arguments: Arguments, kind: Any) -> list[Any]:
        """The answers to a hook that cannot wait. A failure is reported, unless `strict`."""
        answers = []
        on_failure: OnFailure = "raise" if self._on_failure == "raise" else "report"
        for found in self.implementations(hook):
            try:
                answer = finish(self.call(found, arguments, kind, on_failure), hook)
            except HarmlessError as error:
                if on_failure == "raise":
                    raise
                self.report(found.plugin_name, hook, error)
            else:
                answers += [] if answer is None else [answer]
        return answers

    async def call(
        self,
        found: Implementation,
        arguments: Arguments,
        kind: Any,
        on_failure: OnFailure,
        *,
        due: bool = False,
    ) -> Any:
        """Call one implementation. `kind` is the type of its answer, or `[type]` for a list.

        With `due`, its conditions have been looked at already.
        """
        if found.hook.when and not due and not self.matters(found.hook.when, arguments):
            return None
        hook, token = found.hook.name, current_plugin.set(found.plugin_name)
        started = time.perf_counter()
        try:
            answer = found(arguments)
            if answer is not None and inspect.isawaitable(answer):
                answer = await answer
            return _checked(answer, kind, hook)
        except (Exception, SystemExit) as error:
            if isinstance(error, NotLoaded) and found.plugin.status == "failed":
                return None  # As if it had failed at the start. The user has been told.
            if isinstance(error, HarmlessError) and on_failure != "report":
                raise
            message = self.report(found.plugin_name, hook, error)
            if on_failure == "raise":
                raise HarmlessError(message) from error
            return None
        finally:
            self.charge(found.plugin_name, time.perf_counter() - started)
            current_plugin.reset(token)

    def explain(self, error: BaseException, called: object = None) -> str:
        journal = self._journal
        if isinstance(error, HarmlessError):
            return journal.secrets.scrub(str(error))
        culprit = journal.culprit(error)
        if (trace := error.__traceback__) and not trace.tb_next:  # The catcher's frame alone.
            culprit = journal.owner(getattr(called, "__module__", "")) or culprit
        journal.write(format_error(error), culprit)
        where = f" in plugin {culprit!r}" if culprit else ""
        said = journal.secrets.scrub_widely(f"{type(error).__name__}{where}: {error}")
        return f"Unexpected {said} (see {journal.path})"

    def charge(self, plugin: str, seconds: float) -> None:
        if plugin in self._registry.plugins:
            self._registry.plugins[plugin].seconds += seconds

    def report(self, plugin: str, where: str, error: BaseException) -> str:
        """Log a failure, and tell the user of the first one in each place."""
        message = self._explain(plugin, where, error)
        if (plugin, where) not in self._reported:
            self._reported.add((plugin, where))
            self._warn(f"{message} (see {self._journal.path})")
        return message

    @contextmanager
    def blaming(
        self, plugin: str | None, where: str, *passing: type[BaseException]
    ) -> Iterator[None]:
        """Make a plugin's failure a `HarmlessError` that names it. The kernel's own passes."""
        try:
            yield
        except (Exception, SystemExit) as error:
            culprit = self._journal.culprit(error, plugin)
            if not culprit or isinstance(error, (HarmlessError, *passing)):
                raise
            message = self._journal.secrets.scrub_widely(self._explain(culprit, where, error))
            raise HarmlessError(f"{message} (see {self._journal.path})") from error

    def _explain(self, plugin: str, where: str, error: BaseException) -> str:
        culprit = self._journal.culprit(error) or plugin
        if culprit in self._registry.plugins:
            self._registry.plugins[culprit].failures += 1
        self._journal.write(format_error(error), culprit)
        place = where if culprit == plugin else f"{where} of {plugin!r}"
        return f"Plugin {culprit!r} failed in {place}: {type(error).__name__}: {error}"

    def _rank(self, plugin: str) -> tuple[bool, int]:
        return plugin in self._preferred, _RANKS[self._registry.plugins[plugin].source]


def _checked(answer: Any, kind: Any, hook: str) -> Any:
    if answer is None:
        return None
    if isinstance(kind, list):
        return listed(answer, kind[0], hook)
    if not isinstance(answer, kind):
        raise TypeError(f"{hook} cannot answer with {answer!r:.200}")
    return answer
