"""The headless frontend: one turn, with the reply on stdout and progress on stderr."""

import os
from collections.abc import Sequence
from typing import Any

from harmless_hookspecs import (
    ConfigError,
    Frontend,
    Harness,
    Option,
    Place,
    Reply,
    Section,
    Session,
    Settings,
    hookimpl,
    when,
)
from harmless_plumbing import named_text

from .flags import FLAGS, REFUSED
from .frontend import run
from .schemas import SCHEMA
from .settings import PrintSettings

_CODEX_FLAGS = {"sandbox_mode": "--sandbox-mode", "approval_policy": "--ask-for-approval"}
_CODEX_KEYS = {"model": "model", "model_reasoning_effort": "effort"}


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("print", PrintSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [*FLAGS, *REFUSED]


@hookimpl
@when(flag=["--json", "--json-schema", "--output-schema", "--output-last-message", "--config"])
@when(flag=["--skip-git-repo-check", "--color", "--fallback-model"])
async def translate_flag(harness: Harness, flag: str, values: Sequence[str]) -> dict[str, Any]:
    last = values[-1]
    match flag:
        case "--json":
            return {"print.format": "codex-json"}
        case "--json-schema" | "--output-schema":
            return {"print.schema": last if flag == "--json-schema" else named_text(last)}
        case "--output-last-message":
            return {"print.reply_file": os.path.abspath(last)}
        case "--config":
            found = [(await _codex_setting(harness, pair)).items() for pair in values]
            # As in Codex, a flag outranks these wherever it stands.
            return {k: v for each in found for k, v in each if harness.source_of(k) != "flag"}
        case "--fallback-model":
            harness.warn("--fallback-model is not used: a busy model is tried again instead.")
        case "--color" if last not in ("auto", "never"):
            raise ConfigError("-p writes no colour. Pass auto or never.")
    return {}


async def _codex_setting(harness: Harness, pair: str) -> dict[str, Any]:
    key, _, value = (part.strip(" \"'") for part in pair.partition("="))
    if key in _CODEX_KEYS:
        return {_CODEX_KEYS[key]: value}
    answers = []
    if flag := _CODEX_FLAGS.get(key):
        hooks = harness.hooks.strict
        answers = await hooks.collect("translate_flag", harness=harness, flag=flag, values=[value])
    if not answers:
        raise ConfigError(
            f"only {', '.join([*_CODEX_KEYS, *_CODEX_FLAGS])} can be set this way, not {key!r}. "
            "Use --mcp-config, or see `harmless help configuration`."
        )
    return {name: each for answer in answers for name, each in answer.items()}


@hookimpl
def register_frontends() -> list[Frontend]:
    return [Frontend("print", run, "headless")]


@hookimpl
@when(state=SCHEMA, child=False)
def register_context(session: Session) -> list[Section]:
    schema = session.state(SCHEMA).get()
    return [Section("answer format", schema.instructions, Place.MEMORY + 200)] if schema else []


@hookimpl
@when(state=SCHEMA, child=False)
def before_stop(session: Session, reply: Reply) -> str | None:
    schema = session.state(SCHEMA).get()
    return schema.correction(reply.text) if schema else None
