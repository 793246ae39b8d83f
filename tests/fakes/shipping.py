"""A real repository with a local bare remote, and a stand-in for gh."""

import json
import os
import shlex
import shutil
import subprocess
import sys

from fakes import gh
from fakes.github import URL
from harmless_hookspecs import Notice, Output

TOKEN = "ghp_" + "a1B2" * 9


class Shipyard:
    """It starts on the branch `feature`, with `main` pushed."""

    def __init__(self, kit, monkeypatch, *, alone=True):
        self.kit = kit
        self.remote = kit.project.parent / "remote.git"
        self.gh_program = kit.project.parent / "bin" / "gh"
        self.gh_program.parent.mkdir()
        # A PATH of chosen programs, so that a real gh is never found.
        for name in ("git", "sh", "bash", "env", "cat", "sleep", "mkfifo"):
            (self.gh_program.parent / name).symlink_to(shutil.which(name))
        monkeypatch.setenv("PATH", str(self.gh_program.parent), None if alone else os.pathsep)
        self.git("init", "-q", "--template=", "-b", "main")
        self.git("init", "-q", "--template=", "--bare", "-b", "main", str(self.remote))
        self.git("remote", "add", "origin", str(self.remote))
        self.commit("app.py", "one = 1\n", "Start")
        self.git("push", "-q", "origin", "main")
        self.git("switch", "-q", "-c", "feature")

    def git(self, *words):
        done = subprocess.run(
            ["git", *words], cwd=self.kit.project, capture_output=True, check=True
        )
        return os.fsdecode(done.stdout).strip()

    def commit(self, path, content, message="Change"):
        self.kit.write(path, content)
        self.git("add", "--all")
        self.git("commit", "-q", "-m", message)

    def pushed(self):
        refs = self.git("-C", str(self.remote), "show-ref").splitlines()
        return {ref.split()[1].removeprefix("refs/heads/"): ref.split()[0] for ref in refs}

    def name_remotes(self, urls):
        """For gh to read. Nothing may be pushed afterwards."""
        for name, url in urls.items():
            self.git("config", f"remote.{name}.url", url)

    def gh(self, *pull_requests, error=None):
        """Install the stand-in, knowing these pull requests, the newest first."""
        folder = self.gh_program.parent
        line = shlex.join([sys.executable, "-IS", gh.__file__, str(folder)])
        self.gh_program.write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        self.gh_program.chmod(0o755)
        state = {"pull_requests": pull_requests, "error": error, "created": URL}
        (folder / "gh.json").write_text(json.dumps(state))

    @property
    def gh_arguments(self):
        file = self.gh_program.with_suffix(".arguments")
        return json.loads(file.read_text()) if file.exists() else None

    async def fails(self, line, code=1):
        """Run a command that must exit with this code, and return all that it said."""
        start = len(self.kit.events)
        actual = await (await self.kit.session()).run_command(line)
        said = [e.text for e in self.kit.events[start:] if isinstance(e, Notice | Output)]
        assert actual == code, said
        return "\n".join(said)
