import json
import shutil
import site
import subprocess
import sysconfig
import tomllib
import venv
import zipfile

import pytest

BACKEND = """
import glob, shutil

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    [wheel] = glob.glob("*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def wheel(folder, version="1", needs=None, group="harmless"):
    folder.mkdir(parents=True, exist_ok=True)
    path, info = (
        folder / f"tiny_words-{version}-py3-none-any.whl",
        f"tiny_words-{version}.dist-info",
    )
    metadata = f"Metadata-Version: 2.1\nName: tiny-words\nVersion: {version}\n"
    files = {
        "tiny_words.py": "",
        f"{info}/METADATA": metadata + (f"Requires-Dist: {needs}\n" if needs else ""),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[{group}]\nwords = tiny_words\n",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{n},,\n" for n in (*files, f"{info}/RECORD")))
    return path


class Throwaway:
    """An environment that sees this one's packages, and installs into its own."""

    def __init__(self, kit):
        self.kit, self.root = kit, kit.project.parent / "environment"
        self.renew()

    def renew(self):
        venv.create(self.root, clear=True, symlinks=True)
        packages = sysconfig.get_path("purelib", "venv", {"base": str(self.root)})
        lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
        self.kit.write(f"{packages}/outer.pth", "".join(lines))

    def plugin(self, *words):
        line = [self.root / "bin/python", "-P", "-m", "harmless_core", "plugin", *words]
        done = subprocess.run(
            line, cwd=self.kit.project, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def words(self):
        return next(
            (p for p in json.loads(self.plugin("list", "--json")) if p["name"] == "words"), None
        )


@pytest.fixture
def throwaway(kit, shop, monkeypatch):
    for name in ("PIP_NO_INDEX", "PIP_DISABLE_PIP_VERSION_CHECK", "UV_NO_INDEX", "UV_OFFLINE"):
        monkeypatch.setenv(name, "1")
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(shop.root))
    return Throwaway(kit)


async def test_one_from_git_is_shown_with_its_address(shop):
    url = shop.commit(shop.make("words", {"pyproject.toml": PYPROJECT}))
    assert f", from {url}\n" in await shop.run(f"plugin inspect {url}")


def test_one_from_git_is_restored_when_its_source_and_environment_are_gone(shop, throwaway):
    pytest.importorskip("pip")
    source = shop.make("words", {"pyproject.toml": PYPROJECT, "backend.py": BACKEND})
    wheel(source)
    throwaway.plugin("install", shop.commit(source), "--yes")
    shutil.rmtree(source)
    throwaway.renew()
    assert "harmless plugin restore" in throwaway.words()["error"]
    assert "Restored tiny-words" in throwaway.plugin("restore")
    assert throwaway.words()["status"] == "loaded"


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_in_a_uv_tool_the_receipt_follows(kit, shop, throwaway):
    receipt = kit.write(
        throwaway.root / "uv-receipt.toml", '[tool]\nrequirements = [{ name = "harmless" }]\n'
    )

    def added():
        return tomllib.loads(receipt.read_text())["tool"]["requirements"][1:]

    wheel(shop.root)
    throwaway.plugin("install", "Tiny_Words<2", "--yes")
    assert added() == [{"name": "tiny-words", "specifier": "<2"}]
    throwaway.plugin("install", wheel(shop.root, "2"), "--yes", "--update")
    assert added() == [{"name": "tiny-words", "path": str(next(kit.home.rglob("*.whl")))}]
    assert throwaway.words()["version"] == "2"
    throwaway.plugin("remove", "words")
    assert (added(), list(throwaway.root.rglob("tiny_words.py"))) == ([], [])


@pytest.mark.parametrize(
    ("options", "words"),
    [({"needs": "harmless-core>=99"}, "needs harmless-core>=99"), ({"group": "x"}, "not a plugin")],
)
async def test_an_unusable_wheel_is_refused_before_the_question(kit, shop, options, words):
    assert words in await shop.run(f"plugin install {wheel(shop.root, **options)}", 2)
    assert kit.questions == []


async def test_a_single_file(kit, shop):
    folder = shop.make("files", {"mine.py": "x = 1", "bad.py": "def ("})
    assert "not valid Python" in await shop.run(f"plugin install {folder}/bad.py -y --user", 2)
    await shop.run(f"plugin install {folder}/mine.py -y --user")
    assert ("mine", "loaded") in [(p.name, p.status) for p in kit.harness.plugins]
    await shop.run("plugin remove mine")
    assert list((kit.home / "plugins").iterdir()) == []
    assert "plugin disable hooks" in await shop.run("plugin remove hooks", 2)
