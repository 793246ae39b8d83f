"""Installing Harmless in a task's container, and running one turn there."""

import asyncio
import json
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

import tomlkit
from harbor.agents.agent_auth_resolution import ResolvedModelConnection
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import (
    AgentAuthenticationError,
    ApiUsageLimitError,
    BaseInstalledAgent,
    ErrorPattern,
    UnknownApiError,
)
from harbor.agents.options import Cli, InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from pydantic import Field

from harmless_hookspecs import Effort

from .connection import SPEC, route_of
from .results import HOME, RESULT, report
from .source import own_source, packed

_FOLDER = "/installed-agent/harmless"
# Isolated, so that neither the task's PYTHONPATH nor its files can stand in for our modules.
_PROGRAM = f"{_FOLDER}/venv/bin/python -I -m harmless_core"
_STOP = f"""
pid=$(cat {_FOLDER}/pid) && kill -TERM "$pid" || exit 0
for _ in $(seq 100); do kill -0 "$pid" 2>/dev/null || exit 0; sleep 0.1; done
kill -KILL "$pid"
"""


class Options(InstalledAgentOptions):
    source: str | None = Field(None, description="A checkout's folder, or git+URL[@REF].")
    reasoning_effort: Annotated[Effort | None, Cli("--effort")] = None
    max_steps: Annotated[int | None, Cli("--max-steps")] = Field(None, ge=1)
    budget: Annotated[float | None, Cli("--budget")] = Field(None, gt=0, description="Dollars.")
    version: None = Field(None, description="Use source instead.")


class Harmless(BaseInstalledAgent):
    capabilities = AgentCapabilities(
        atif=True,
        base_url=True,
        reasoning_effort=True,
        native_config=True,
        native_web_tools=True,
        skills=True,
        mcp_servers=True,
    )
    MODEL_CONNECTION = SPEC
    # So that Harbor does not score a vendor's failure as the agent's.
    ERROR_PATTERNS = [
        *BaseInstalledAgent.ERROR_PATTERNS,
        ErrorPattern(r"Gave up after \d+ attempts|The server asks for a wait", UnknownApiError),
        ErrorPattern(r"Check the key", AgentAuthenticationError),
        ErrorPattern(r"Add credit or wait", ApiUsageLimitError),
    ]
    options_model = Options
    options: Options

    @staticmethod
    def name() -> str:
        return "harmless"

    @classmethod
    def check_model_credentials(cls, connection: ResolvedModelConnection, **_: Any) -> None:
        route_of(connection)

    def get_version_command(self) -> str:
        return f"{_PROGRAM} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment: BaseEnvironment) -> None:
        archive = await asyncio.to_thread(packed, self.options.source or own_source())
        has_uv = (await environment.exec("command -v uv")).return_code == 0
        fetching = () if has_uv else ("curl", "ca_certificates")
        await self.ensure_system_dependencies(environment, ("bash", "git", "tar", *fetching))
        with suppress(RuntimeError):  # Search works without it, and not every system has it.
            await self.ensure_system_dependencies(environment, ("ripgrep",))
        await self._make_folder(environment)
        await self._upload(environment, f"{_FOLDER}/source.tar", archive)
        script = Path(__file__).with_name("install.sh").read_bytes()
        await self._upload(environment, f"{_FOLDER}/install.sh", script)
        await self.exec_as_agent(environment, f"sh {_FOLDER}/install.sh")

    async def configure(self, environment: BaseEnvironment) -> None:
        await self._make_folder(environment)

    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        route = route_of(self.model_connection)
        logs, home = (quote(str(self.environment_logs_dir / name)) for name in ("", HOME))
        text = self.render_instruction(instruction)
        # With the space, an instruction that starts with a slash is no command of ours.
        files = self.home_files() | {"instruction": " " * text.lstrip().startswith("/") + text}
        for name, content in files.items():
            await self._upload(environment, f"{_FOLDER}/{name}", content.encode())
        prepare = f"mkdir -p {home} && cp {_FOLDER}/config.toml {_FOLDER}/mcp.json {home}"
        if self.skills_dir:
            skills = quote(self.skills_dir)
            prepare += f" && if [ -d {skills} ]; then cp -R {skills}/. {home}/skills; fi"
        await self.exec_as_agent(environment, prepare)
        # Into files: a server that is left running would hold a pipe open.
        turn = (
            f"HARMLESS_HOME={home} sh -c 'echo $$ >{_FOLDER}/pid; exec \"$@\"' sh {_PROGRAM} -p - "
            f"--output-format json {self.build_cli_flags()} "
            f"<{_FOLDER}/instruction >{logs}/{RESULT} 2>{logs}/harmless.txt"
        )
        # Harbor classifies what is printed, and must not go by what the task's commands said.
        why = f"grep -aA9 '^error: ' {logs}/harmless.txt || tail {logs}/harmless.txt"
        # A limit or an approval that nobody gave is an ending to score, and no error.
        ending = f"case $code in 0|3|4) ;; *) {why}; exit $code;; esac"
        try:
            await self.exec_as_agent(
                environment, f"{turn}; code=$?; rm -f {_FOLDER}/pid; {ending}", env=route.variables
            )
        except asyncio.CancelledError:
            # Harbor only stops waiting. The model must not go on working beside the verifier.
            with suppress(Exception):
                await environment.exec(_STOP, timeout_sec=30)
            raise

    def populate_context_post_run(self, context: AgentContext) -> None:
        report(self.logs_dir, self.model_name or "", context)

    def home_files(self) -> dict[str, str]:
        return {
            "config.toml": tomlkit.dumps(self._settings()),
            "mcp.json": json.dumps({"mcpServers": self._servers()}),
        }

    def _settings(self) -> dict[str, Any]:
        given = self.config_source or {}
        if isinstance(given, Path):
            given = tomllib.loads(given.read_text("utf-8-sig"))
        route = route_of(self.model_connection)
        defaults = {
            "permissions": {"mode": "always-approve"},
            "shell": {"keep_background": True},
            "undo": {"enabled": False},  # Checkpoints would copy the task's files into the logs.
        }
        fixed: dict[str, Any] = {
            "model": route.model,
            "connections": {route.model.partition("/")[0]: route.table},
        }
        if self.options.disable_web_search:
            fixed["plugins"] = {"disabled": ["web", "x"]}
        return _merged(_merged(defaults, given), fixed)

    def _servers(self) -> dict[str, Any]:
        return {
            server.name: {"command": server.command, "args": server.args}
            if server.transport == "stdio"
            else {"type": "sse" if server.transport == "sse" else "http", "url": server.url}
            for server in self.mcp_servers
        }

    async def _make_folder(self, environment: BaseEnvironment) -> None:
        user = (await self.exec_as_agent(environment, "id -u")).stdout.split()[-1]
        await self.exec_as_root(environment, f"mkdir -p {_FOLDER} && chown {int(user)} {_FOLDER}")

    async def _upload(self, environment: BaseEnvironment, target: str, data: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, Path(target).name)).write_bytes(data)
            file.chmod(0o644)  # It arrives as root's, and the agent may be another user.
            await environment.upload_file(file, target)


def _merged(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    merged = base | top
    for name in base.keys() & top.keys():
        if isinstance(base[name], dict) and isinstance(top[name], dict):
            merged[name] = _merged(base[name], top[name])
        elif isinstance(base[name], list) and isinstance(top[name], list):
            merged[name] = base[name] + top[name]
    return merged
