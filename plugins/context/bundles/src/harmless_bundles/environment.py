"""The Python environment that Harmless runs in, and the installer that owns it."""

import shutil
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harmless_core import __version__, write_private
from harmless_hookspecs import HarmlessError, Harness, printable
from harmless_process import run

OURS = ("harmless", "harmless-core", "harmless-hookspecs")


_SECONDS = 600


class Environment:
    """`scratch` is an empty folder for the installer to run in.

    A pipx environment is treated like any other. After `pipx inject`, `pipx reinstall` would
    look for the plugin's `harmless-core` in the package index, whatever Harmless came from.
    """

    def __init__(self, harness: Harness, scratch: Path) -> None:
        self._harness, self._scratch = harness, scratch
        self._prefix = Path(sys.prefix)
        self._receipt = self._prefix / "uv-receipt.toml"
        self._pip = not self._receipt.exists() and find_spec("pip") is not None

    async def build(self, folder: str) -> Path:
        wheels = self._scratch / "wheels"
        if self._pip:
            await self._run(*self._installer("wheel"), "--no-deps", "--wheel-dir", wheels, folder)
        else:
            await self._run("uv", "build", "--wheel", "-p", sys.executable, "-o", wheels, folder)
        return next(wheels.glob("*.whl"))

    async def install(self, name: str, target: str) -> None:
        """`target` is a requirement, or a wheel that stays where it is."""
        is_wheel = Path(target).is_absolute()
        if self._pip:
            again = is_wheel and any(distributions(name=name))
            await self._run(*self._installer("install"), "--upgrade", target)
            if again:  # pip leaves a package alone if its version has not changed.
                await self._run(
                    *self._installer("install"), "--force-reinstall", "--no-deps", target
                )
        else:
            again_flag = "--reinstall-package" if is_wheel else "--upgrade-package"
            await self._run(*self._installer("install"), again_flag, name, target)
        if is_wheel:
            self._note(name, {"path": target})
        else:
            wanted = Requirement(target)
            self._note(name, {"extras": sorted(wanted.extras), "specifier": str(wanted.specifier)})

    async def uninstall(self, name: str) -> None:
        await self._run(*self._installer("uninstall"), *(["--yes"] if self._pip else []), name)
        self._note(name, None)

    def _installer(self, verb: str) -> list[str]:
        if self._pip:
            return [sys.executable, "-P", "-m", "pip", verb]
        if not shutil.which("uv"):
            raise HarmlessError(
                f"{self._prefix} has no pip, and uv is not on PATH. Install either."
            )
        return ["uv", "pip", verb, "--python", sys.executable]

    async def _run(self, *words: str | Path) -> None:
        # No plugin may pull another version of Harmless over the one that is running.
        pins = self._scratch / "constraints.txt"
        pins.write_text("".join(f"{name}=={__version__}\n" for name in OURS))
        environment = self._harness.child_environment()
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            environment.pop(name, None)
        if "install" in words:
            for name in ("PIP_CONSTRAINT", "UV_CONSTRAINT"):
                environment[name] = f"{environment.get(name, '')} {pins}".strip()
        folder = self._scratch  # Never the project, whose own files could redirect an installer.
        try:
            done = await run(
                *words,
                cwd=folder,
                env=environment,
                timeout=_SECONDS,
                limit=None,
                leave_running=True,
            )
        except FileNotFoundError:
            problem = f"This needs {words[0]}, which is not on PATH. Install it."
            raise HarmlessError(problem) from None
        if done.timed_out:
            raise HarmlessError(f"{words[0]} was stopped after {_SECONDS} seconds.")
        if done.code:
            said = printable((done.output + done.errors).decode(errors="replace").strip()[-2000:])
            raise HarmlessError(f"{Path(words[0]).name} failed:\n{self._harness.scrub(said)}")

    def _note(self, name: str, fields: dict[str, object] | None) -> None:
        """`uv tool upgrade` keeps only what the receipt lists, and uv has no verb to add to it."""
        if not self._receipt.exists():
            return
        receipt = tomlkit.parse(self._receipt.read_text())
        wanted = receipt["tool"]["requirements"]
        assert isinstance(wanted, list)
        for index in reversed(range(1, len(wanted))):
            if canonicalize_name(wanted[index]["name"]) == name:
                del wanted[index]
        if fields is not None:
            entry = tomlkit.inline_table()
            entry.update({"name": name} | {key: value for key, value in fields.items() if value})
            wanted.append(entry)
        write_private(self._receipt, tomlkit.dumps(receipt).encode())
