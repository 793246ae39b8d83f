"""What a trial's logs add up to. The task could write them, so nothing in them is run."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import litellm
from harbor.models.agent.context import AgentContext

from harmless_atif import as_atif, first_session
from harmless_hookspecs import HarmlessError

HOME, RESULT = "harmless", "result.json"


def report(logs: Path, model: str, context: AgentContext) -> None:
    """Write the trajectory, and fill in the tokens, the cost and the outcome."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        result = json.loads((logs / RESULT).read_bytes())
        context.metadata = {name: result[name] for name in ("outcome", "exit_code", "error")}
    if not (session := first_session(logs / HOME)):
        return
    file = logs / "trajectory.json"
    for old in file, logs / "trajectory.images":  # A link would lead our writes elsewhere.
        if old.is_dir() and not old.is_symlink():
            shutil.rmtree(old)
        old.unlink(missing_ok=True)
    with suppress(HarmlessError):
        file.write_text(text := as_atif(session, file=file))
        totals = json.loads(text)["final_metrics"]
        context.n_input_tokens = totals["total_prompt_tokens"]
        context.n_cache_tokens = totals["total_cached_tokens"]
        context.n_output_tokens = totals["total_completion_tokens"]
        cost = totals.get("total_cost_usd")
        context.cost_usd = _listed_cost(model, totals) if cost is None else cost


def _listed_cost(model: str, totals: dict[str, Any]) -> float | None:
    """At the base prices in Harbor's catalogue, for a model that ours lacks."""
    prices = litellm.model_cost.get(model) or litellm.model_cost.get(model.partition("/")[2], {})
    fresh, output = prices.get("input_cost_per_token"), prices.get("output_cost_per_token")
    if fresh is None or output is None:
        return None
    read, written = totals["total_cached_tokens"], totals["extra"]["cache_creation_input_tokens"]
    return float(
        (totals["total_prompt_tokens"] - read - written) * fresh
        + read * (prices.get("cache_read_input_token_cost") or fresh)
        + written * (prices.get("cache_creation_input_token_cost") or fresh)
        + totals["total_completion_tokens"] * output
    )
