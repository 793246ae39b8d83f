"""`harmless route`"""

import json

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    ROLES,
    TIERS,
    CommandContext,
    ConfigError,
    Effort,
    HarmlessError,
    Session,
    Tier,
    UserMessage,
    Value,
    did_you_mean,
)
from harmless_plumbing import json_option

from .consent import allowed, find, may_send, needs_no_question, save_consent
from .moving import current_tier, origin_of, require_fit, seat_of, select_tier
from .settings import HELD, MOVE, ModelAndEffort, Move, is_held, routes, settings_of

_TEMPLATE = """\
[router]
auto = false      # choose a tier for each task
escalate = false  # go one tier up after a fumbled turn

[router.tiers]    # each is a CONNECTION/MODEL; `harmless models` lists them
fast = {model}
balanced = {model}
reasoning = {model}

[router.roles]    # each is a tier or a CONNECTION/MODEL
subagent = "balanced"
summary = "fast"
title = "fast"
selector = "fast"
review = "reasoning"
critic = "reasoning"
reviewer = "balanced"  # judges calls in the auto permission mode"""


@click.group(cls=ListingGroup, default=["status"])
def route() -> None:
    """Show and use the models for tiers and roles."""


@route.command()
@json_option
@click.pass_obj
async def status(context: CommandContext, as_json: bool) -> None:
    """Show the model of each tier and role."""
    found = await _status_of(context)
    context.show(found, _describe(found), as_json=as_json)


@route.command()
@json_option
@click.pass_obj
async def template(context: CommandContext, as_json: bool) -> None:
    """Print settings to start from."""
    harness, session = context.harness, context.session
    try:
        model = str(await (session.model() if session else harness.find_model()))
    except HarmlessError:
        model = "CONNECTION/MODEL"
    path = json.dumps(str(harness.config_dir / "config.toml"), ensure_ascii=False)
    text = f"# For {path}\n" + _TEMPLATE.format(model=json.dumps(model, ensure_ascii=False))
    context.show({"toml": text}, text, as_json=as_json)


@route.command()
@click.argument("task", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Only show the choice.")
@json_option
@click.pass_obj
async def select(
    context: CommandContext, task: tuple[str, ...], dry_run: bool, as_json: bool
) -> None:
    """Ask the selector which tier TASK needs, and move the session to it."""
    if not (text := " ".join(task).strip()):
        raise ConfigError("The task is empty. Say what is to be done.")
    if not routes(context.harness):
        raise ConfigError("No tier has a model. `harmless route template` shows how to name them.")
    session = await context.ensure_session()
    applies = context.session is not None and not dry_run
    selection = await select_tier(session, text, await current_tier(session))
    seat = await seat_of(session, selection.tier)
    if applies:
        await require_fit(session, seat, UserMessage(text))
        purpose = f"the {selection.tier} tier"
        if not await may_send(session, seat.model.partition("/")[0], purpose):
            raise HarmlessError(f"The task suits {seat}, but the model is left as it is.")
        await _choose(session, seat, selection.tier)
    reason = context.harness.scrub(selection.reason)
    data = {"tier": selection.tier, "reason": reason, "model": seat.model, "effort": seat.effort}
    outcome = f"Now using {seat}." if applies else f"That is {seat}. Nothing was changed."
    choice = f"{selection.tier}: {reason}" if reason else selection.tier
    context.show(data | {"applied": applies}, f"{choice}\n{outcome}", as_json=as_json)


@route.command()
@click.argument("name")
@click.pass_obj
async def apply(context: CommandContext, name: str) -> None:
    """Move the session to the model of a tier or a role."""
    settings, name = settings_of(context.harness), name.lower()
    roles = {role.lower(): target.strip().lower() for role, target in settings.roles.items()}
    known = list(dict.fromkeys((*TIERS, *ROLES, *roles)))
    if name not in known:
        raise ConfigError(
            f"There is no tier or role {name!r}.{did_you_mean(name, known)} See `/route status`."
        )
    session = context.require_session()
    tier = next((tier for tier in TIERS if tier in (name, roles.get(name))), None)
    if tier and (routes(context.harness) or getattr(settings.efforts, tier)):
        seat = await seat_of(session, tier)
    elif reference := settings.reference(name):
        seat = ModelAndEffort(str(await find(context.harness, reference)), session.effort)
    else:
        raise ConfigError(f"No model is set for {name}. See `harmless route template`.")
    await _choose(session, seat, tier)
    context.print(f"Now using {seat}.")


@route.command()
@click.pass_obj
def auto(context: CommandContext) -> None:
    """Let the router change the model again, after you chose one."""
    settings = settings_of(context.harness)
    if not (settings.auto or settings.escalate):
        raise ConfigError("Routing is off. Run `harmless config set router.auto true` first.")
    context.require_session().state(HELD).set(False)
    context.print("The router may change the model again, from the next prompt on.")


@route.command()
@click.argument("connection")
@click.option("--revoke", is_flag=True, help="Take the consent back.")
@click.pass_obj
async def allow(context: CommandContext, connection: str, revoke: bool) -> None:
    """Let tiers and roles send this project's text to CONNECTION."""
    harness = context.harness
    known = [*await harness.connections(), *allowed(harness)]
    if connection not in known:
        raise ConfigError(
            f"There is no connection {connection!r}.{did_you_mean(connection, known)} "
            "See `harmless models`."
        )
    save_consent(harness, connection, given=not revoke)
    if revoke and connection in allowed(harness):
        raise ConfigError(f"router.allow_connections still allows {connection}. Remove it there.")
    verb = "ask before they" if revoke else "may"
    context.print(f"Tiers and roles {verb} send this project's text to {connection}.")


async def _choose(session: Session, seat: ModelAndEffort, tier: Tier | None) -> None:
    """Change the model as the user's own choice, remembering what an unset tier stands for."""
    origin = await origin_of(session)
    await session.use(seat.model, seat.effort)
    session.state(MOVE).set(Move(tier or "balanced", origin))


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


async def _status_of(context: CommandContext) -> Status:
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


def _describe(status: Status) -> str:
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
