"""What `route status` shows."""

from harmless_hookspecs import (
    ROLES,
    TIERS,
    CommandContext,
    Effort,
    HarmlessError,
    Value,
    did_you_mean,
)

from .consent import allowed, needs_no_question
from .resolving import find
from .settings import settings_of
from .state import is_held


class Route(Value, frozen=True):
    name: str
    setting: str | None
    model: str | None = None
    """None is the session's own."""
    effort: Effort | None = None
    asks: bool = False
    """The user would be asked before the project's text goes there."""
    problem: str | None = None


class Status(Value, frozen=True):
    model: str | None
    auto: bool
    escalate: bool
    held: bool
    tiers: list[Route]
    roles: list[Route]
    allowed_connections: list[str]


async def status_of(context: CommandContext) -> Status:
    harness, session = context.harness, context.session
    settings = settings_of(harness)
    try:
        own = await (session.model() if session else harness.find_model())
    except HarmlessError:
        own = None

    async def route(name: str, setting: str | None, effort: Effort | None = None) -> Route:
        guess = "" if name in (*TIERS, *ROLES) else did_you_mean(name, ROLES, 0.8)
        problem = f"This may be a misspelt role.{guess}" if guess else None
        if (reference := settings.reference(name)) is None:
            return Route(name, setting, effort=effort, problem=problem)
        try:
            model = await find(harness, reference)
        except HarmlessError as error:
            return Route(name, setting, problem=str(error))
        if session:
            free = await needs_no_question(session, model.connection)
        else:
            free = model.connection in (own and own.connection, *allowed(harness))
        return Route(name, setting, str(model), effort, not free, problem)

    roles = dict.fromkeys(ROLES) | {name.lower(): target for name, target in settings.roles.items()}
    return Status(
        str(own) if own else None,
        settings.auto,
        settings.escalate,
        is_held(session) if session else harness.source_of("model") == "flag",
        [await route(t, getattr(settings.tiers, t), getattr(settings.efforts, t)) for t in TIERS],
        [await route(name, target) for name, target in roles.items()],
        allowed(harness),
    )


def describe(status: Status) -> str:
    switch = {True: "on", False: "off"}
    lines = [
        f"Model: {status.model or 'none is chosen'}",
        f"A tier for each task: {switch[status.auto]}. Escalation: {switch[status.escalate]}.",
    ]
    if status.held and (status.auto or status.escalate):
        lines.append("You chose this model, so it stays until `/route auto`.")
    lines += ["", "Tiers", *map(_line, status.tiers), "", "Roles", *map(_line, status.roles)]
    if status.allowed_connections:
        lines += ["", f"Allowed to see this project: {', '.join(status.allowed_connections)}"]
    if not any(route.setting for route in (*status.tiers, *status.roles)):
        lines += ["", "Nothing is routed. `harmless route template` prints settings to start from."]
    return "\n".join(lines)


def _line(route: Route) -> str:
    tier = route.setting if (route.setting or "").lower() in TIERS else None
    remarks = (tier, route.effort and f"{route.effort} effort", route.asks and "asks first")
    aside = ", ".join(remark for remark in remarks if remark)
    line = f"  {route.name:<10} {route.model or 'the session model'}"
    line += f" ({aside})" if aside else ""
    return f"{line}\n{'':13}{route.problem}" if route.problem else line
