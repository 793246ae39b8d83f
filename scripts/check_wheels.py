"""Try a release's wheels, by default those in `dist`, each in a new environment. It needs uv.

Each plugin and library is installed with only what it declares. Every module must import, the
plugin must load, and every command must give help. Then `harmless plugin new` makes a plugin,
and the commands that it prints are run.

Our wheels are always given by path, so that no index is asked for one of our names.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from members import ROOT, Member, members

MEMBERS = {member.package: member for member in members()}


class Failed(Exception):
    pass


class Environment:
    def __init__(self, folder: Path, wheels: Path, *packages: str) -> None:
        self.folder, self.bin = folder, folder / "venv/bin"
        chosen = [next(wheels.glob(f"{name}-*.whl")) for name in with_needs(*packages)]
        self.run("uv", "venv", "--python", sys.executable, "venv", own_home=True)
        self.run("uv", "pip", "install", "--python", self.bin / "python", *chosen, own_home=True)

    def run(self, *words: str | Path, own_home: bool = False) -> str:
        """An installer needs `own_home`, where its settings and its cache are."""
        path = f"{self.bin}{os.pathsep}{os.environ['PATH']}"
        variables = dict(os.environ) if own_home else {"HOME": str(self.folder)}
        variables |= {"PATH": path, "HARMLESS_HOME": str(self.folder / "home")}
        variables["HARMLESS_LOCAL_DISCOVER"] = "false"
        done = subprocess.run(words, cwd=self.folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise Failed(f"{' '.join(map(str, words))}\n{done.stdout}{done.stderr}")
        return done.stdout

    def require_loaded(self, *names: str) -> None:
        listed = json.loads(self.run("harmless", "plugin", "list", "--json"))
        loaded = {plugin["name"] for plugin in listed if plugin["status"] == "loaded"}
        errors = dict.fromkeys(names) | {plugin["name"]: plugin["error"] for plugin in listed}
        if missing := {name: error for name, error in errors.items() if name not in loaded}:
            raise Failed(f"These did not load: {missing}")


def with_needs(*packages: str) -> set[str]:
    return {*packages}.union(*(with_needs(*MEMBERS[package].needs) for package in packages))


def try_alone(member: Member, folder: Path, wheels: Path) -> str:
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


def main(wheels: Path) -> int:
    def passes(name: str) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                if name in MEMBERS:
                    report = try_alone(MEMBERS[name], Path(scratch), wheels)
                else:
                    report = try_new_plugin(Path(scratch), wheels)
            except Failed as failure:
                print(f"{name}: FAILED: {failure}", flush=True)
                return False
        print(f"{name}: {report}", flush=True)
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, [*MEMBERS, "a new plugin"]))
    print(f"{sum(results)} of {len(results)} passed.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "dist"))
