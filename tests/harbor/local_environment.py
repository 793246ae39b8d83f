"""A Harbor environment with no container engine: bubblewrap gives it its own /logs and /app."""

import asyncio
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import psutil
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

OWN = "app", "logs", "tests", "home/agent", "installed-agent"


class Local(BaseEnvironment):
    """`root` holds its folders. Trials that share `installed` share one installation."""

    def __init__(self, *arguments, root, installed, **more):
        self.root, self.installed = Path(root), Path(installed)
        super().__init__(*arguments, **more)

    @staticmethod
    def type():
        return "local"

    @property
    def capabilities(self):
        return EnvironmentCapabilities()

    def _validate_definition(self):
        pass

    def outside(self, path):
        if (inner := Path(path)).is_relative_to("/installed-agent"):
            return self.installed / inner.relative_to("/installed-agent")
        return self.root / inner.relative_to("/")

    async def start(self, force_build):
        for name in *OWN, "logs/agent", "logs/verifier", "logs/artifacts":
            self.outside(f"/{name}").mkdir(parents=True, exist_ok=True)

    async def stop(self, delete):
        """Ends what was started here, which is known by a variable."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("LOCAL_ENVIRONMENT") == str(self.root):
                    process.send_signal(signal.SIGKILL)

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.outside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.outside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.outside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.outside(source_dir), target_dir, symlinks=True, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        """As with Docker, a command goes on when nobody waits for it any more."""
        words = ["bwrap"]
        for entry in Path("/").iterdir():
            if entry.name not in OWN and entry.exists():
                words += ["--dev-bind", entry, entry]
        for name in set(OWN) - {"home/agent"}:
            words += ["--bind", self.outside(f"/{name}"), f"/{name}"]
        passed = ("PATH", "UV_", "SSL_CERT_", "HTTPS_PROXY")
        variables = {name: value for name, value in os.environ.items() if name.startswith(passed)}
        variables |= {"HOME": str(self.outside("/home/agent")), "LOCAL_ENVIRONMENT": str(self.root)}
        process = await asyncio.create_subprocess_exec(
            *(*words, "--chdir", cwd or "/app", "bash", "-c", command),
            env=variables | (self._merge_env(env) or {}),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        out, err = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=out.decode(), stderr=err.decode(), return_code=process.returncode)
