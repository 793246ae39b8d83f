"""Adding a connection to a server of the user's own."""

from itertools import count
from urllib.parse import urlsplit

import harmless_auth
from harmless_hookspecs import (
    NO,
    YES,
    CommandContext,
    ConfigError,
    HarmlessError,
    ProviderError,
    printable,
)

from .asking import pick, typed
from .picking import listed_models

PROVIDER = "openai-compat"


async def add_server(context: CommandContext) -> str:
    """Returns the connection's name. If the user gives up, it is taken out again."""
    harness = context.harness
    question = "The address of your OpenAI-compatible server, such as 127.0.0.1:8080:"
    address = _base_url(await typed(context, question))
    known = await harness.connections()
    if same := [name for name, found in known.items() if found.base_url == address]:
        return same[0]
    names = ("server" if number == 1 else f"server-{number}" for number in count(1))
    name = next(name for name in names if name not in known)
    fields = {f"connections.{name}.provider": PROVIDER, f"connections.{name}.base_url": address}
    try:
        for key, value in fields.items():
            path = harness.save_setting(key, value)
        await _try_out(context, name)
    except BaseException:
        for key in (*fields, f"connections.{name}"):
            harness.save_setting(key, None)
        raise
    context.print(printable(f"Added the connection {name} to {path}."))
    return name


async def _try_out(context: CommandContext, name: str) -> None:
    try:
        await listed_models(context.harness, name)
    except HarmlessError as error:
        # A refusal of a request that had no key at all counts as a mistake in the settings.
        refused = isinstance(error, ProviderError) and error.kind == "auth"
        if (
            refused or isinstance(error, ConfigError)
        ) and "login" in await context.harness.commands():
            return await harmless_auth.log_in(context, name, "key")
        context.print(printable(context.harness.scrub(str(error))))
        if await pick(context, "Keep this address all the same?", (NO, YES)) == NO.key:
            raise HarmlessError("The server was not added.") from None


def _base_url(text: str) -> str:
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not text.isprintable() or " " in text:
        raise ConfigError("That is not an address. Give one like http://127.0.0.1:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ConfigError("Give the address with no password, ? or #. A key is asked for later.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"
