"""Claude Code's status line: a command whose output is shown, and run again when facts change."""

import time
from contextlib import suppress

from msgspec import Struct

from harmless_assets import Hook, Payload
from harmless_core import __version__
from harmless_hookspecs import HarmlessError, Session, StateKey, Usage
from harmless_plumbing import context_used, known_cost

from .payloads import common_fields, shown_to
from .running import HookFailed, run_hook, sentence
from .state import PROGRESS


class _Shown(Struct):
    since: float
    rows: list[str] = []
    facts: Payload = {}
    is_running: bool = False


_SHOWN = StateKey[_Shown]("hooks.status_line", object, lambda: _Shown(time.monotonic()), "process")


async def rows_of(session: Session, hook: Hook) -> list[str]:
    """The last output. Nobody waits for the command."""
    shown = session.state(_SHOWN).get()
    if not shown.is_running and (facts := await _facts(session)) != shown.facts:
        shown.facts, shown.is_running = facts, True
        session.state(PROGRESS).get().spawn(_renew(session, hook, shown))
    return shown.rows


async def _renew(session: Session, hook: Hook, shown: _Shown) -> None:
    cost = {
        **shown.facts["cost"],
        "total_duration_ms": int(1000 * (time.monotonic() - shown.since)),
    }
    try:
        reply = await run_hook(session, hook, shown_to(session, hook, shown.facts | {"cost": cost}))
        if reply.code and not reply.text.strip():
            raise HookFailed(hook, reply.error or f"it exited with code {reply.code}.")
        shown.rows = session.harness.scrub(reply.text).rstrip().splitlines()
    except HookFailed as failure:
        shown.rows = []
        session.harness.warn(sentence(failure))
    finally:
        shown.is_running = False


async def _facts(session: Session) -> Payload:
    facts = await common_fields(session, "Status")
    used, window = 0, None
    with suppress(HarmlessError):
        used, window = await context_used(session)
    steps = [spend.usage for spend in session.spending if spend.role is None]
    last, name = steps[-1] if steps else Usage(), facts.get("model", "")
    share = round(100 * used / window) if window else None
    return facts | {
        "version": __version__,
        "model": {"id": name, "display_name": name},
        "workspace": {"current_dir": str(session.cwd), "project_dir": str(session.harness.project)},
        "cost": {"total_cost_usd": known_cost(session.spending)},
        "context_window": {
            "total_input_tokens": sum(usage.input for usage in steps),
            "total_output_tokens": sum(usage.output for usage in steps),
            "context_window_size": window,
            "used_percentage": share,
            "remaining_percentage": None if share is None else max(100 - share, 0),
            "current_usage": {
                "input_tokens": last.input - last.cache_read - last.cache_write,
                "output_tokens": last.output,
                "cache_creation_input_tokens": last.cache_write,
                "cache_read_input_tokens": last.cache_read,
            },
        },
    }
