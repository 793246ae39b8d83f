import importlib.metadata
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from check_dependencies import faults
from members import Member, members
from packaging.requirements import Requirement

import harmless_core

ROOT = Path(__file__).parents[2]
WORKSPACE = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = [ROOT / "hookspecs", ROOT / "harmless_core", *sorted(ROOT.glob("plugins/*/*"))]


def normal(name):
    return re.split(r"[^\w.-]", name)[0].lower().replace("_", "-")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_each_member_has_the_shared_version(folder):
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    version = harmless_core.__version__
    assert project["version"] == version == WORKSPACE["project"]["version"]
    assert project["name"] in WORKSPACE["tool"]["uv"]["sources"]
    ours = [line for line in project["dependencies"] if line.startswith("harmless")]
    assert [line for line in ours if not line.endswith(f"=={version}")] == []


def test_the_check_of_dependencies_finds_what_is_missing_and_what_is_spare(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_text("import os, click\ndef f():\n    from yaml import load\n")
    project = {"name": "harmless-a", "dependencies": ["Click>=8", "rich", "sniffio"]}
    missing, spare = faults(Member(tmp_path, project, {"sniffio"}), {"yaml": ["PyYAML"]})
    assert "add pyyaml" in missing and "declares rich" in spare


@pytest.mark.parametrize("release", ["", "1"], ids=["source", "release"])
def test_a_member_that_is_an_extra_comes_only_on_request(release, tmp_path, monkeypatch):
    monkeypatch.setenv("HARMLESS_RELEASE", release)
    build = "import sys, hatchling.build as b; b.prepare_metadata_for_build_wheel(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, tmp_path], cwd=ROOT, check=True)
    built = importlib.metadata.Distribution.at(next(tmp_path.glob("*.dist-info")))
    needs = [Requirement(line) for line in built.requires]
    assert {bool(need.url) for need in needs} == {not release}

    files = [tomllib.loads((folder / "pyproject.toml").read_text()) for folder in FOLDERS]
    members = {file["project"]["name"]: file for file in files}
    marks = {n: f.get("tool", {}).get("harmless", {}).get("extra") for n, f in members.items()}
    assert marks["harmless-computer"] == "computer"
    for extra in ["", *built.metadata.get_all("Provides-Extra")]:
        chosen = {n.name for n in needs if not n.marker or n.marker.evaluate({"extra": extra})}
        assert chosen == {n for n, mark in marks.items() if mark in (None, extra) or extra == "all"}
        # No index has our members, so each choice must hold all of ours that it depends on.
        wanted = {normal(line) for n in chosen for line in members[n]["project"]["dependencies"]}
        assert wanted & set(members) <= chosen, extra


def test_every_plugin_loads_and_every_command_has_help(kit):
    plugins = json.loads(kit.run("plugin", "list", "--json").stdout)
    expected = {name for member in members() for name in member.plugins}
    assert {p["name"] for p in plugins if p["status"] == "loaded"} == expected
    assert "did not load" not in kit.run("--help").stdout


def test_the_kernels_list_of_what_is_bundled_is_the_workspace():
    names = (tomllib.loads((f / "pyproject.toml").read_text())["project"]["name"] for f in FOLDERS)
    listed = Path(harmless_core.__file__).parent / "plugins/bundled.txt"
    assert listed.read_text().split() == sorted(["harmless", *names])
