"""Running one verb of a program, within the limits."""

import asyncio
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Harness, PluginInfo, Record, ToolError
from harmless_process import Finished, run

LARGEST_INPUT = 1_000_000
_TAIL = 2000


class ExecutablesSettings(Record, frozen=True):
    timeout: Annotated[float, Meta(gt=0)] = 60
    spec_timeout: Annotated[float, Meta(gt=0)] = 5
    output_bytes: Annotated[int, Meta(gt=0)] = 1_000_000


class TimedOut(ToolError):
    pass


async def require_trusted(harness: Harness, info: PluginInfo) -> None:
    """A project's program may have changed since the start."""
    if info.source == "project":
        path = Path(info.location)
        if not await asyncio.to_thread(lambda: harness.trust.covers(path, path.read_bytes())):
            raise ToolError(
                f"{path} is not as the user trusted it. It needs `harmless trust` and a restart."
            )


async def run_program(
    harness: Harness, info: PluginInfo, verb: str, *words: str, cwd: Path, text: str = ""
) -> str:
    """What it printed. Raises `ToolError` if it failed or passed a limit."""
    settings = harness.settings(ExecutablesSettings)
    key = "spec_timeout" if verb == "spec" else "timeout"
    seconds = getattr(settings, key)
    what = f"`{Path(info.location).name} {verb}`"
    if len(data := text.encode(errors="replace")) > LARGEST_INPUT:
        raise ToolError(f"The input for {what} is over {LARGEST_INPUT:,} bytes. Send less.")
    done = await _run(harness, info, [verb, *words], cwd, data, seconds)
    output = done.output.decode("utf-8-sig", "replace")
    errors = done.errors[-_TAIL:].decode("utf-8-sig", "replace")
    said = "\n".join(filter(None, [output[-_TAIL:].strip(), errors.strip()]))
    said = said and f"\n{harness.scrub(said)}"
    if done.timed_out:
        raise TimedOut(f"{what} was stopped after {seconds:g} seconds (executables.{key}).{said}")
    if done.overflowed:
        raise ToolError(
            f"{what} printed over {settings.output_bytes:,} bytes (executables.output_bytes) and "
            f"was stopped. It began:\n{harness.scrub(output[:_TAIL])}"
        )
    if code := done.code:
        how = f"exit code {code}" if code > 0 else f"signal {-code}"
        raise ToolError(f"{what} failed with {how}.{said}")
    return output


async def _run(
    harness: Harness, info: PluginInfo, words: list[str], cwd: Path, data: bytes, seconds: float
) -> Finished:
    limit = harness.settings(ExecutablesSettings).output_bytes
    workspace = harness.data_dir / "workspace"
    environment = harness.child_environment()
    environment |= {"HARNESS_ROOT": str(cwd), "HARNESS_WORKSPACE": str(workspace)}
    if info.source == "project":
        environment["PYTHONDONTWRITEBYTECODE"] = "1"  # A new file in the folder would end trust.
    try:
        await require_trusted(harness, info)
        workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        return await run(
            info.location,
            *words,
            cwd=cwd,
            env=environment,
            input=data,
            timeout=seconds,
            limit=limit,
        )
    except OSError as error:
        advice = (
            "Make it executable with `chmod +x`."
            if isinstance(error, PermissionError)
            else "A script starts with #! and an installed interpreter, with no byte-order mark "
            "and with LF line ends."
        )
        raise ToolError(f"{info.location} cannot be started: {error.strerror}. {advice}") from None
