"""The hooks that hold for a session now."""

from collections.abc import Iterator, Sequence

from harmless_assets import Hook, ScopedHooks
from harmless_hookspecs import Session

from .activity import notices
from .state import CATALOGUE, RUNNING, Catalogue


def hooks_for(session: Session, *events: str) -> list[Hook]:
    return [hook for hook in _holding(session) if hook.event in events and not hook.inactive]


def stalled_guards(session: Session) -> list[Hook]:
    return [hook for hook in _holding(session) if hook.asks]


def admit(session: Session, hooks: Sequence[Hook]) -> list[Hook]:
    """Tell the user of those that do not run, and give those that run or ask."""
    for notice in notices(session.harness, hooks):
        session.harness.warn(notice)
    return [hook for hook in hooks if hook.asks or not hook.inactive]


def guard_scripts(session: Session, hooks: Sequence[Hook]) -> None:
    if hooks:
        from .scripts import protect_scripts  # noqa: PLC0415

        protect_scripts(session, hooks)


def _holding(session: Session) -> Iterator[Hook]:
    """There are none for what a hook itself does."""
    if RUNNING.get() or not (catalogue := session.state(CATALOGUE).get()):
        return
    yield from catalogue.hooks
    owner: Session | None = session
    while owner:
        for listed in session.harness.hooks.at_once(
            "list_scoped_hooks", {"session": owner}, [ScopedHooks]
        ):
            for scoped in listed:
                hooks = _read_once(session, catalogue, scoped)
                guard_scripts(session, hooks)
                # An agent's Stop is about that agent, and not those that it starts.
                inherited = scoped.agent and owner is not session
                yield from (h for h in hooks if not (inherited and h.event == "SubagentStop"))
        owner = owner.parent


def _read_once(session: Session, catalogue: Catalogue, scoped: ScopedHooks) -> list[Hook]:
    from .scoped import read_scoped  # noqa: PLC0415

    for known, hooks in catalogue.scoped:
        if known == scoped:
            return hooks
    hooks = read_scoped(session.harness, scoped, catalogue.off)
    if hooks and hooks[0].chosen:
        session.harness.warn(f"The hooks of {scoped.path} do not run: {hooks[0].inactive}.")
    catalogue.scoped.append((scoped, hooks := admit(session, hooks)))
    return hooks
