"""What a turn that reads a file imports, with everything installed."""

import json
import subprocess
import sys
from importlib.metadata import entry_points

from fakes.vendors import Call, FakeVendor, Step

START = """
import json, pathlib, sys
from harmless_core.__main__ import main
from harmless_core.plugins import manifest

manifest._place = lambda data_dir: data_dir / "manifest.json"
code = main()
pathlib.Path("../modules.json").write_text(json.dumps(list(sys.modules)))
sys.exit(code)
"""
SLOW = """acp attr authlib dotenv fastapi importlib.metadata jsonschema markdown_it mcp PIL
prompt_toolkit psutil pydantic filelock pathspec
rich sqlite3 temporalio textual tomlkit tree_sitter wcmatch yaml"""


def test_a_turn_is_the_same_with_the_manifest_and_imports_little(kit):
    def turn():
        command = [sys.executable, "-c", START, "-p", "Hello."]
        subprocess.run(command, cwd=kit.project, stdin=subprocess.DEVNULL, check=True)
        modules = set(json.loads((kit.project.parent / "modules.json").read_text()))
        return modules, {p.name for p in entry_points(group="harmless") if p.module in modules}

    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    kit.write("a.txt", "Plain text.")
    with FakeVendor([Step(calls=[Call("read_file", {"path": "a.txt"})]), "Read."] * 2) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        (_, everyone), (modules, plugins) = turn(), turn()
    without, with_it = ({k: body[k] for k in ("messages", "tools")} for body in vendor.bodies[::2])
    assert with_it == without
    assert everyone == {point.name for point in entry_points(group="harmless")}
    assert len(plugins) <= 23, sorted(plugins)
    assert plugins & {"read", "media", "edit", "messages", "worktree", "lsp", "x"} == {"read"}
    assert not modules & set(SLOW.split())
