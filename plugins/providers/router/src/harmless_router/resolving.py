"""From the name of a tier or a role to a model."""

from harmless_hookspecs import (
    TIERS,
    ConfigError,
    HarmlessError,
    Harness,
    Model,
    Session,
    did_you_mean,
)

from .consent import may_send
from .settings import settings_of


async def resolve(session: Session, name: str) -> str | None:
    """The CONNECTION/MODEL for a tier, a role or a CONNECTION/MODEL. None means the session's own.

    That is also the answer, with a notice, if the model cannot be found or may not see the project.
    """
    reference = name.strip() if "/" in name else settings_of(session.harness).reference(name)
    if reference is None:
        return None
    try:
        model = await find(session.harness, reference)
        return str(model) if await may_send(session, model.connection, repr(name)) else None
    except HarmlessError as error:
        session.harness.warn(f"The session's own model stands in for {name!r}. {error}")
        return None


async def find(harness: Harness, reference: str) -> Model:
    guess = "" if "/" in reference else did_you_mean(reference, TIERS)
    if guess and reference not in await harness.connections():
        raise ConfigError(f"{reference!r} is neither a tier nor a connection.{guess}")
    return await harness.find_model(reference)
