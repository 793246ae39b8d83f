"""Model tiers and roles for Harmless."""

from harmless_hookspecs import (
    Effort,
    Event,
    Harness,
    MessageAdded,
    ModelChanged,
    ProviderError,
    Reply,
    Retry,
    Session,
    Settings,
    TurnEnded,
    TurnStarted,
    UserMessage,
    hookimpl,
    when,
)

from .consent import may_send, resolve
from .moving import fumble_in, go_back, route_prompt
from .settings import BAD_CALLS, HELD, MOVE, PROGRESS, RouterSettings, routes

__all__ = ["may_send", "resolve", "routes"]


_EVENTS = ModelChanged, TurnStarted, MessageAdded, TurnEnded


@hookimpl
def register_settings() -> list[Settings]:
    # No key is safe: each can change where the project's text goes, or what it costs.
    return [Settings("router", RouterSettings)]


@hookimpl
async def choose_model(session: Session, role: str) -> str | None:
    # For a CONNECTION/MODEL, no answer would mean that nobody can ask for consent.
    return await resolve(session, role) or (str(await session.model()) if "/" in role else None)


@hookimpl(optionalhook=True)
def list_routes(harness: Harness) -> dict[str, str]:
    return routes(harness)


@hookimpl(optionalhook=True)
def find_tier(harness: Harness, tier: str) -> tuple[str, Effort | None] | None:
    settings = harness.settings(RouterSettings)
    return (model, getattr(settings.efforts, tier)) if (model := settings.reference(tier)) else None


@hookimpl
@when(how="resume", setting="router")
@when(how="resume", state=MOVE)
def session_opened(session: Session) -> None:
    if session.harness.source_of("model") == "flag":
        _note_choice(session)


# Last, so that a prompt which another plugin refuses reaches no selector.
@hookimpl(trylast=True)
@when(setting="router")
async def before_prompt(session: Session, message: UserMessage) -> None:
    if not _steers(session):
        return
    progress = session.state(PROGRESS).get()
    is_task = progress.awaits_prompt or not session.busy
    progress.awaits_prompt = False
    if is_task:
        await route_prompt(session, message)


# First, so that nothing is compacted to suit a model that the session need not stay on.
@hookimpl(tryfirst=True)
@when(state=PROGRESS)
async def on_request_error(session: Session, error: ProviderError) -> Retry | None:
    if session.state(PROGRESS).get().fallback is None:
        return None
    await go_back(session, error)
    return Retry()


@hookimpl
@when(event=_EVENTS, setting="router")
@when(event=_EVENTS, state=[PROGRESS, MOVE])
def on_event(session: Session, event: Event) -> None:
    progress = session.state(PROGRESS).get()
    if isinstance(event, ModelChanged):
        if not progress.switching:
            _note_choice(session)
    elif isinstance(event, TurnStarted):
        progress.awaits_prompt = True
    elif isinstance(event, MessageAdded):
        progress.awaits_prompt = False
        if isinstance(event.message, Reply):
            progress.fallback = None
    elif isinstance(event, TurnEnded) and _steers(session):
        escalates = session.harness.settings(RouterSettings).escalate
        if escalates and (fumble := fumble_in(session, event.result)):
            session.state(BAD_CALLS).set(fumble)


def _steers(session: Session) -> bool:
    """A child's model is its parent's to choose."""
    settings = session.harness.settings(RouterSettings)
    return (settings.auto or settings.escalate) and session.parent is None


def _note_choice(session: Session) -> None:
    session.state(PROGRESS).get().fallback = None
    if session.state(MOVE).get():
        session.state(MOVE).set(None)
    if _steers(session):
        session.state(HELD).set(True)
