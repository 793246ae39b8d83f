"""A client for the server that the settings name."""

import asyncio
from pathlib import Path

from temporalio.client import Client
from temporalio.service import TLSConfig

from harmless_hookspecs import ConfigError, HarmlessError, Harness
from harmless_plumbing import secret_variable

from .settings import TemporalSettings

_SECONDS = 20


async def connect(harness: Harness) -> Client:
    harness.require_valid_settings()
    settings = harness.settings(TemporalSettings)
    if not settings.address:
        raise ConfigError(
            "No Temporal server is set. Run `harmless config set temporal.address HOST:PORT`."
        )
    key = hide_key(harness)
    if settings.api_key_env and not key:
        raise ConfigError(f"Set {settings.api_key_env}, which temporal.api_key_env names.")
    tls = TLSConfig(
        server_root_ca_cert=_read(settings.tls_ca),
        client_cert=_read(settings.tls_cert),
        client_private_key=_read(settings.tls_key),
    )
    secure = settings.tls or key or tls != TLSConfig()
    try:
        async with asyncio.timeout(_SECONDS):
            return await Client.connect(
                settings.address,
                namespace=settings.namespace,
                api_key=key,
                tls=tls if secure else False,
            )
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise HarmlessError(
            f"Could not reach Temporal at {settings.address}. Check temporal.address, and that "
            f"the server is running.\n{error}".strip()
        ) from None


def hide_key(harness: Harness) -> str | None:
    """Keep the server's key from tools and transcripts, and return it."""
    name = harness.settings(TemporalSettings).api_key_env
    return (secret_variable(harness, name) or None) if name else None


def _read(path: str | None) -> bytes | None:
    return Path(path).expanduser().read_bytes() if path else None
