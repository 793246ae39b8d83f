"""Try a release's wheels, by default those in `dist`, each in a new environment. It needs uv.

Each plugin and library is installed with only what it declares. Every module must import, the
plugin must load, and every command must give help. Then `harmless plugin new` makes a plugin,
and the commands that it prints are run. A vendor's plugin and the team's must each bring a working
agent, which is tried against a fake vendor on loopback.

Names from `CASES` after the folder choose some of these.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

from members import ROOT, Member, members

sys.path.append(str(ROOT / "tests"))
vendors = import_module("fakes.vendors")


class Failed(Exception):
    pass


class Environment:
    def __init__(self, folder: Path, wheels: Path, *packages: str) -> None:
        self.folder, self.bin = folder, folder / "venv/bin"
        self.project = folder / "project"
        self.project.mkdir()
        self.run("uv", "venv", "--python", sys.executable, folder / "venv", own_home=True)
        install = "uv", "pip", "install", "--python", self.bin / "python"
        self.run(*install, "--constraint", wheels / "constraints.txt", *packages, own_home=True)

    def run(self, *words: str | Path, own_home: bool = False) -> str:
        """An installer needs `own_home`, where its settings and its cache are."""
        path = f"{self.bin}{os.pathsep}{os.environ['PATH']}"
        variables = dict(os.environ) if own_home else {"HOME": str(self.folder)}
        variables |= {"PATH": path, "HARMLESS_HOME": str(self.folder / "home")}
        variables |= {"HARMLESS_LOCAL_DISCOVER": "false", "FAKE_KEY": "invented-for-this-check"}
        done = subprocess.run(
            words, cwd=self.project, env=variables, capture_output=True, text=True
        )
        if done.returncode:
            raise Failed(f"{' '.join(map(str, words))}\n{done.stdout}{done.stderr}")
        return done.stdout

    def require_loaded(self, *names: str) -> None:
        listed = json.loads(self.run("harmless", "plugin", "list", "--json"))
        loaded = {plugin["name"] for plugin in listed if plugin["status"] == "loaded"}
        errors = dict.fromkeys(names) | {plugin["name"]: plugin["error"] for plugin in listed}
        if missing := {name: error for name, error in errors.items() if name not in loaded}:
            raise Failed(f"These did not load: {missing}")


def try_alone(member: Member, folder: Path, wheels: Path) -> str:
    if member.package == "harmless_harbor" and sys.version_info < (3, 12):
        return "not tried, since it needs Python 3.12"
    environment = Environment(folder, wheels, member.package, "harmless_core")
    points = member.project.get("entry-points", {})
    environment.require_loaded(*points.get("harmless", ()))
    probe = Path(__file__).with_name("try_installed.py")
    commands = points.get("harmless.commands", ())
    return environment.run("python", "-P", probe, member.package, *commands).strip()


def try_new_plugin(folder: Path, wheels: Path) -> str:
    environment = Environment(folder, wheels, "harmless_bundles")
    printed = environment.run("harmless", "plugin", "new", "word-count")
    steps = " && ".join(line for line in printed.splitlines() if line.startswith("  "))
    environment.run("sh", "-c", f"{steps} --yes", own_home=True)
    environment.require_loaded("word-count")
    return "its tests pass, and it installs and loads"


def try_turn(environment: Environment, provider: str) -> None:
    environment.require_loaded("print", "tui", "permissions", "plan", "sandbox", "secrets", "undo")
    (file := environment.project / "a.txt").write_text("one\n")
    calls = [
        vendors.Call("read_file", {"path": "a.txt"}),
        vendors.Call("replace", {"path": "a.txt", "old_string": "one", "new_string": "two"}),
    ]
    with vendors.FakeVendor([*(vendors.Step(calls=[call]) for call in calls), "Done."]) as vendor:
        (environment.folder / "home").mkdir(exist_ok=True)
        config = vendor.config(provider) + 'api_key_env = "FAKE_KEY"\n'
        (environment.folder / "home/config.toml").write_text(config)
        said = environment.run("harmless", "-p", "Change it", "--permission-mode", "accept-edits")
    if (found := (said, file.read_text(), vendor.refusals)) != ("Done.\n", "two\n", []):
        raise Failed(f"The reply, the file and the vendor's refusals are {found}")
    environment.run("harmless", "undo", "--yes")
    if file.read_text() != "one\n":
        raise Failed("The edit was not undone.")


def try_vendor(folder: Path, wheels: Path) -> str:
    try_turn(Environment(folder, wheels, "harmless-xai"), "xai")
    return "a turn edits a file, and is undone"


def try_team(folder: Path, wheels: Path) -> str:
    environment = Environment(folder, wheels, "harmless-team")
    environment.run("harmless", "team", "boot", "starter")
    if "starter" not in environment.run("harmless", "team", "list"):
        raise Failed("The team was not recorded.")
    try_turn(environment, "openai-compat")
    return "a team boots, and a turn edits a file"


CASES: dict[str, Callable[[Path, Path], str]] = {
    **{member.package: partial(try_alone, member) for member in members()},
    "new-plugin": try_new_plugin,
    "xai-agent": try_vendor,
    "team-agent": try_team,
}


def main(wheels: Path, *chosen: str) -> int:
    def passes(name: str) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                report = CASES[name](Path(scratch), wheels)
            except Failed as failure:
                print(f"{name}: FAILED: {failure}", flush=True)
                return False
        print(f"{name}: {report}", flush=True)
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, chosen or CASES))
    print(f"{sum(results)} of {len(results)} passed.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "dist", *sys.argv[2:]))
