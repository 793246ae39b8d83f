"""Making a session into an agent: its definition, its model and its sandbox."""

from harmless_hookspecs import ROLES, TIERS, HarmlessError, Notice, Session, replace, routed_model

from .finding import named_agent
from .values import OPENED_ON, ROLE, Role

_CLAUDE_TIERS = {"haiku": "fast", "sonnet": "balanced", "opus": "reasoning", "fable": "reasoning"}


async def take_role(session: Session, role: Role) -> None:
    instructions = session.harness.scrub(role.agent.instructions)  # The role goes in the log.
    session.state(ROLE).set(replace(role, agent=replace(role.agent, instructions=instructions)))
    if role.agent.sandbox == "read-only":
        await session.harness.hooks.strict.collect("hold_to_reading", session=session)
    chosen_by_user = session.parent is None and session.harness.source_of("effort") == "flag"
    if role.agent.effort and not chosen_by_user:
        await session.use(effort=role.agent.effort)
    session.refresh()


async def become_main(session: Session, name: str) -> None:
    agent = await named_agent(session, name)
    await take_role(session, Role(agent))
    if agent.model and session.harness.source_of("model") != "flag":
        session.state(OPENED_ON).set(str(await session.model()))


async def settle_main_model(session: Session) -> None:
    """Left until the first prompt, when there is somebody to consent to another connection."""
    opened_on, role = session.state(OPENED_ON).get(), session.state(ROLE).get()
    session.state(OPENED_ON).set(None)
    if role and role.agent.model and opened_on == str(await session.model()):
        await session.use(await model_for(session, role.agent.model))


async def model_for(session: Session, name: str) -> str | None:
    """The CONNECTION/MODEL that a definition means, or None for the session's own."""
    word = _CLAUDE_TIERS.get(name.lower(), name.lower())
    if word == "inherit":
        return None
    if word in (*TIERS, *ROLES):
        return await routed_model(session, word)
    connection, _, model = name.partition("/")
    if connection in await session.harness.connections():
        return await routed_model(session, f"{connection}/{model}")
    own = await session.model()
    if name == own.name or name in await _offered(session, own.connection):
        return f"{own.connection}/{name}"
    session.emit(
        Notice(
            f"{own} stands in for the model {name!r}, which {own.connection} does not list. "
            f"Write CONNECTION/MODEL, or one of {', '.join(TIERS)}."
        )
    )
    return None


async def _offered(session: Session, connection: str) -> list[str]:
    try:
        return [model.name for model in await session.harness.list_models(connection)]
    except HarmlessError:
        return []
