"""`harmless route`"""

import json

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    ROLES,
    TIERS,
    CommandContext,
    ConfigError,
    HarmlessError,
    Session,
    Tier,
    UserMessage,
    did_you_mean,
)
from harmless_plumbing import json_option

from .consent import allowed, may_send, save_consent
from .moving import current_tier, require_fit, seat_of
from .resolving import find
from .selecting import select_tier
from .settings import routes, settings_of
from .state import HELD, MOVE, ModelAndEffort, Move
from .status import describe, status_of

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
    found = await status_of(context)
    context.show(found, describe(found), as_json=as_json)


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
    move = session.state(MOVE).get()
    origin = move.origin if move else ModelAndEffort(str(await session.model()), session.effort)
    await session.use(seat.model, seat.effort)
    session.state(MOVE).set(Move(tier or "balanced", origin))
