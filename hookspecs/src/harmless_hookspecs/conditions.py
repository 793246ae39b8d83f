"""Saying when a hook or a tool matters, so that its plugin is not imported before then."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .state import StateKey
from .values import Value

F = TypeVar("F", bound=Callable[..., Any])

Names = str | Sequence[str]


class Condition(Value, frozen=True, omit_defaults=True):
    """What one `when` says, as data. Keys and classes stand by their names."""

    setting: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    variable: tuple[str, ...] = ()
    program: tuple[str, ...] = ()
    provider: tuple[str, ...] = ()
    file: tuple[str, ...] = ()
    user_file: tuple[str, ...] = ()
    event: tuple[str, ...] = ()
    effect: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    hook: tuple[str, ...] = ()
    changes: bool = False
    project: bool | None = None
    child: bool | None = None
    attended: bool | None = None
    arguments: dict[str, tuple[str, ...]] = {}


def when(
    *,
    setting: Names = (),
    state: StateKey[Any] | Sequence[StateKey[Any]] = (),
    variable: Names = (),
    program: Names = (),
    provider: Names = (),
    file: Names = (),
    user_file: Names = (),
    event: type | Sequence[type] = (),
    effect: type | Sequence[type] = (),
    tool: Names = (),
    hook: Names = (),
    changes: bool = False,
    project: bool | None = None,
    child: bool | None = None,
    attended: bool | None = None,
    **arguments: Names,
) -> Callable[[F], F]:
    """Have a hook called only if all that is given here holds. Of a list, one item will do.

    Several `when` on one hook are alternatives. Below `@tool`, they say when the tool is offered.

    - `setting`: TABLE or TABLE.KEY is set by a file, a variable or a flag.
    - `state`: the session, or one above it, has a value for this key that is not empty or false.
      In a hook that has no session, any live one will do.
    - `variable`: it is in the environment, and not empty. `program`: it is on the `PATH`.
    - `provider`: a `[connections.NAME]` table has this provider, or this name.
    - `file`: a path or a glob exists in the project, the working folder or a folder above them.
      It may start with `~/`.
    - `user_file`: the same, in one of `harness.config_dirs` or `harness.data_dirs`.
    - `event`, `effect`: the hook's `event`, or one of its `effects`, is of this class.
    - `changes`: one of its `effects` does more than read.
    - `tool`: the hook's `call` has this name.
    - `hook`: some plugin implements this one, and its own conditions hold for the harness.
    - `project`: whether there is one. `child`: whether the session has a parent.
    - `attended`: whether a person can be asked.
    - Any other keyword is a text argument of the hook, as in `how="resume"`.
    """
    condition = Condition(
        _several(setting),
        tuple(key.name for key in _several(state)),
        _several(variable),
        _several(program),
        _several(provider),
        _several(file),
        _several(user_file),
        tuple(kind.__name__ for kind in _several(event)),
        tuple(kind.__name__ for kind in _several(effect)),
        _several(tool),
        _several(hook),
        changes,
        project,
        child,
        attended,
        {name: _several(wanted) for name, wanted in arguments.items()},
    )

    def mark(function: F) -> F:
        vars(function).setdefault("harmless_when", []).insert(0, condition)
        return function

    return mark


def _several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)
