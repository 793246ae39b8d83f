"""Ordering the local servers' models by what is known of them and of this machine."""

import os
from urllib.parse import urlsplit

from harmless_hookspecs import HarmlessError, Harness, Value, require_plugin
from harmless_local import ModelReport, discover

from .probing import ModelRecord, load_records

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_ROOMY_WINDOW = 16_384
# The rest is for the context's cache and for other programs.
_SHARE_FOR_WEIGHTS = 0.75


class Candidate(Value, frozen=True):
    """None is unknown."""

    model: str
    size: int | None
    parameters: int | None
    window: int | None
    fits: bool | None
    tool_calls: bool | None
    probed: bool
    """`tool_calls` comes from a probe, and not from what the server says."""
    tokens_per_second: float | None

    @property
    def usable(self) -> bool:
        return self.fits is not False and self.tool_calls is not False


def memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


async def rank(harness: Harness) -> list[Candidate]:
    """The best first. Raises `HarmlessError` if there is none."""
    require_plugin(harness, "local")
    records = load_records(harness)
    candidates = [
        _candidate(name, report, records.get(name), urlsplit(server.address).hostname)
        for server in await discover(harness)
        for report in server.models
        for name in [f"{server.connection}/{report.name}"]
    ]
    if not candidates:
        raise HarmlessError(
            "No local server with a model was found. Start Ollama, LM Studio, llama.cpp, MLX or "
            "vLLM, and check that local.discover is on."
        )
    return sorted(candidates, key=_merit, reverse=True)


def _candidate(
    name: str, report: ModelReport, record: ModelRecord | None, host: str | None
) -> Candidate:
    fits = None
    if report.loaded:
        fits = True
    elif report.size and host in _THIS_MACHINE:
        fits = report.size <= memory() * _SHARE_FOR_WEIGHTS
    probed = record.abilities.tool_calls if record and record.abilities else None
    return Candidate(
        name,
        report.size,
        report.parameters,
        report.window,
        fits,
        report.tools if probed is None else probed,
        probed is not None,
        record.speed.tokens_per_second if record and record.speed else None,
    )


def _merit(model: Candidate) -> tuple[float, ...]:
    return (
        model.usable,
        bool(model.tool_calls),
        (model.window or _ROOMY_WINDOW) >= _ROOMY_WINDOW,
        bool(model.fits),
        model.parameters or 0,
        model.size or 0,
        model.tokens_per_second or 0,
    )
