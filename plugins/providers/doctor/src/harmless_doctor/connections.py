"""Checks of the connections that are in use or have a credential. None spends tokens."""

import re
from collections.abc import Mapping

from harmless_auth import status
from harmless_hookspecs import (
    Catalogue,
    HarmlessError,
    Harness,
    ProviderError,
    Session,
    counted,
    did_you_mean,
)

from .values import Finding

_ALIAS = r"([:-]latest|-\d{4}-?\d\d-?\d\d)$"


async def models_in_use(
    harness: Harness, session: Session | None
) -> tuple[dict[str, list[str]], list[Finding]]:
    """Model names by connection, and what became of looking for them."""
    used: dict[str, list[str]] = {}
    findings = []
    routes: dict[str, str | None] = {"": None}
    for answer in await harness.hooks.collect("list_routes", harness=harness):
        routes |= answer
    for key, reference in routes.items():
        try:
            model = await (
                session.model() if session and not key else harness.find_model(reference)
            )
        except HarmlessError as error:
            findings.append(Finding("fault", f"{key}: {error}" if key else str(error)))
            continue
        used.setdefault(model.connection, []).append(model.name)
        if not key:
            window = model.info.context_window
            size = f"a window of {window:,} tokens" if window else "a window of unknown size"
            findings.append(Finding("ok", f"{model}, with {size}."))
    return used, findings


async def check_connection(harness: Harness, name: str, models: list[str]) -> list[Finding]:
    if not (models or (await harness.connections())[name].base_url):
        return []
    credential = await harness.credential(name)
    source = await status(harness, name) if "login" in await harness.commands() else None
    findings = [Finding("warning", source.problem)] if source and source.problem else []
    if not (models or credential):
        return findings
    given = ""
    if credential:
        place = f" from {source.place}" if source and source.place else ""
        given = f", given the {'key' if credential.kind == 'key' else 'login'}{place},"
    return findings + await _check_server(harness, name, models, given)


async def _check_server(
    harness: Harness, name: str, models: list[str], given: str
) -> list[Finding]:
    client = await harness.client(name)
    untried = "Run `harmless doctor --deep` to try a request."
    if not isinstance(client, Catalogue):
        return [Finding("warning", "Not tried, because its provider lists no models.", untried)]
    try:
        offered = await client.list_models()
    except ProviderError as error:
        if error.status in (403, 404, 405, 501):  # A key may be allowed to chat and no more.
            text = f"It answers, but not with a list of models. {error}"
            return [Finding("warning", text, untried)]
        mend = f"Check that it is up, and connections.{name}.base_url."
        return [Finding("fault", str(error), mend if error.kind == "transient" else "")]
    if not offered:
        return [Finding("warning", "No models are listed for it.", untried)]
    count = counted(len(offered), "model")
    missing = [model for model in dict.fromkeys(models) if not _is_listed(model, offered)]
    return [
        Finding("ok", f"It answers{given} and lists {count}."),
        *(_unlisted(name, model, offered) for model in missing),
    ]


def _is_listed(model: str, offered: Mapping[str, object]) -> bool:
    return model in offered or model.removesuffix("-latest") in {
        re.sub(_ALIAS, "", name) for name in offered
    }


def _unlisted(connection: str, model: str, offered: Mapping[str, object]) -> Finding:
    text = f"It does not list {model}.{did_you_mean(model, offered)}"
    if len(offered) == 1:  # A server of one model often takes any name for it.
        return Finding(
            "warning", text, f"If requests fail, use {connection}/{next(iter(offered))}."
        )
    return Finding("fault", text, "Choose one that `harmless models` lists.")
