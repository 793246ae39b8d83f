"""Keeps the facts about models fresh between releases."""

import asyncio

from harmless_hookspecs import (
    HarmlessError,
    Harness,
    ModelInfo,
    Record,
    Settings,
    hookimpl,
    hookspec,
)
from harmless_wire import download, last_refresh, refreshed, vendor_models

from .merging import Tables, merged
from .names import resolve

__all__ = ["merged"]

_LARGEST = 30_000_000
_SECONDS_BETWEEN_TRIES = 3600


class CatalogueSettings(Record, frozen=True):
    refresh: bool = True
    litellm_url: str = (
        "https://raw.githubusercontent.com/BerriAI/litellm/main/"
        "model_prices_and_context_window.json"
    )
    genai_prices_url: str = "https://genai-prices.pydantic.dev/v1/prices"


class Specifications:
    @staticmethod
    @hookspec
    def refresh_catalogue(harness: Harness) -> None:
        """The facts about models are over a day old, and a hosted model is replying.

        It is called in the background, and cancelled when Harmless exits.
        """


@hookimpl
def register_hookspecs() -> list[type]:
    return [Specifications]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("catalogue", CatalogueSettings)]


@hookimpl
async def resolve_model(harness: Harness, name: str, usual: str | None) -> str | None:
    return await resolve(harness, name, usual)


@hookimpl
async def refresh_catalogue(harness: Harness) -> None:
    settings = harness.settings(CatalogueSettings)
    if not settings.refresh:
        return
    try:
        # A run may end before the download does, and many may start at once.
        last_refresh(harness.data_dir).postpone(_SECONDS_BETWEEN_TRIES)
        try:
            litellm = await download("catalogue.litellm_url", settings.litellm_url, _LARGEST)
            genai = await download(
                "catalogue.genai_prices_url", settings.genai_prices_url, _LARGEST
            )
            _save(harness, await asyncio.to_thread(merged, litellm, genai))
        except HarmlessError as error:
            harness.log(f"The catalogue of models was not refreshed: {error}")
        last_refresh(harness.data_dir).save({})
    except OSError as error:
        harness.log(f"The catalogue of models was not saved: {error}")


def _save(harness: Harness, tables: Tables) -> None:
    """Only what differs from the snapshot, so that a start has little to read."""
    for vendor, table in tables.items():
        shipped, before = vendor_models(vendor), vendor_models(vendor, harness.data_dir)
        now = {**before, **{n: i for n, i in table.items() if _is_no_worse(i, before.get(n))}}
        changed = {name: info for name, info in now.items() if info != shipped.get(name)}
        refreshed(harness.data_dir, vendor).save(changed)


def _is_no_worse(new: ModelInfo, old: ModelInfo | None) -> bool:
    """A price that has gone missing or to zero would switch a budget off."""
    fields = ("context_window", "max_output", "input_price", "output_price")
    return old is None or all(getattr(new, f) or not getattr(old, f) for f in fields)
