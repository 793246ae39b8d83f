"""Finding the servers that are running."""

import asyncio

from harmless_hookspecs import HarmlessError, Harness, Model, printable

from .client import Found, LocalClient, ModelReport, best, fitness
from .settings import PRESETS, LocalSettings

_SECONDS = 3


async def discover(harness: Harness) -> list[Found]:
    """Ask every local connection at once. Nothing is asked if `local.discover` is off."""
    if not harness.settings(LocalSettings).discover:
        return []
    names: dict[tuple[str | None, str | None], str] = {}
    for name, connection in (await harness.connections()).items():
        if connection.provider in PRESETS:
            names.setdefault((connection.provider, connection.base_url), name)
    answers = await asyncio.gather(*(_probe(harness, name) for name in names.values()))
    return [found for found in answers if found]


async def report(harness: Harness, model: Model) -> ModelReport | None:
    """None if the model is not on a local server, or that server does not tell of it."""
    client = await harness.client(model.connection)
    return await client.report(model.name) if isinstance(client, LocalClient) else None


async def default_model(harness: Harness) -> str | None:
    """The fittest model of any server. The user is told."""
    servers = [found for found in await discover(harness) if found.models]
    if not servers:
        return None
    chosen = max(servers, key=lambda found: fitness(best(found.models)))
    model = await harness.find_model(chosen.connection)
    if len(chosen.models) == 1:  # A client that had to choose has already said so.
        harness.warn(printable(f"No model is set, so the local {model} is used."))
    return str(model)


async def _probe(harness: Harness, name: str) -> Found | None:
    try:
        client = await harness.client(name)
        if not isinstance(client, LocalClient):
            return None
        async with asyncio.timeout(_SECONDS):
            return Found(name, client.address, tuple(await client.reports()))
    except (HarmlessError, TimeoutError) as error:
        harness.log(f"No {name} server was found: {str(error) or 'it is too slow'}")
        return None
