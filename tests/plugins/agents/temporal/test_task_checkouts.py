import random
import subprocess

import pytest

from harmless_hookspecs import ConfigError, HarmlessError, printable
from harmless_temporal.attempt import Checkout
from harmless_temporal.payloads import check_allowed, check_commit, check_url


def git(folder, *words, **options):
    return subprocess.check_output(["git", *words], cwd=folder, **options)


def files_in(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {p.relative_to(folder): (p.read_bytes(), p.stat().st_mode & 0o100) for p in paths}


@pytest.fixture
async def checkout(kit, tmp_path):
    for name in ("edited", "gone", "script", "forced.log"):
        kit.write(name, b"caf\xe9\r\n")
    kit.write(".gitignore", "*.log\n")
    git(kit.project, "init", "--quiet")
    git(kit.project, "add", "--all", "--force")
    git(kit.project, "commit", "--quiet", "--message", "First")
    (tmp_path / "work").mkdir()
    (tmp_path / "private").mkdir()
    made = Checkout(kit.harness, tmp_path / "work", tmp_path / "private")
    await made.fetch(kit.project.as_uri(), git(kit.project, "rev-parse", "HEAD", text=True).strip())
    return made


async def test_a_patch_gives_the_same_tree(kit, checkout, tmp_path):
    kit.write(kit.home.parent / ".gitconfig", "[diff]\nnoprefix = true\n[color]\nui = always\n")
    work = tmp_path / "work"
    assert await checkout.patch() == ""
    (work / "edited").write_bytes(b"th\xe9\r\nno line end")
    git(work, "-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit", "-qam", "Own")
    (work / "gone").unlink()
    (work / "script").chmod(0o755)
    kit.write(work / "forced.log", "tracked, though ignored")
    kit.write(work / "new folder/é.bin", b"\0" + random.Random(1).randbytes(5000))
    kit.write(work / "empty", "")
    kit.write(work / "new.txt", "Readable.\n")
    wanted = files_in(work)
    kit.write(work / "ignored.log", "noise")
    patch = await checkout.patch()
    assert printable(patch) == patch and "\n+Readable.\n" in patch
    git(kit.project, "apply", input=patch.encode())
    assert files_in(kit.project) == wanted


async def test_the_worker_runs_nothing_that_a_task_put_in_git_settings(kit, checkout, tmp_path):
    git(tmp_path / "work", "config", "filter.mark.clean", f"touch {tmp_path}/ran; cat")
    kit.write(tmp_path / "work/.gitattributes", "* filter=mark\n")
    assert ".gitattributes" in await checkout.patch()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("start", [b"text ", b"\0binary "])
async def test_a_patch_with_a_key_is_withheld(kit, checkout, tmp_path, start):
    kit.harness.add_secret("KEY", "dummy-key-12345")
    kit.write(tmp_path / "work/new", start + b"dummy-key-12345")
    with pytest.raises(HarmlessError, match="one of the worker's keys"):
        await checkout.patch()


@pytest.mark.parametrize(
    "url",
    [
        "https://example.invalid/a/b.git",
        "http://example.invalid:8000/b",
        "ssh://git@example.invalid:2222/a/b",
        "git@example.invalid:a/b.git",
        "file:///srv/my repository",
    ],
)
def test_usual_urls_are_taken(url):
    check_url(url)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "--upload-pack=true",
        "ext::true",
        "fd::3",
        "ssh://-oProxyCommand=true/a",
        "git@-oProxyCommand=true:a",
        "git@example.invalid:-a",
        "https://example.invalid/a\nb",
        "file:///srv/allowed/../other",
        "file:///srv/allowed/%2e%2e/other",
        "../relative",
    ],
)
def test_other_urls_are_refused(url):
    with pytest.raises(ConfigError, match="not a git URL"):
        check_url(url)


@pytest.mark.parametrize("form", ["https://{}@h/a", "ssh://me:{}@h/a", "https://h/a?token={}"])
def test_a_url_with_a_login_is_refused_and_not_repeated(form):
    with pytest.raises(ConfigError, match="holds a login") as refusal:
        check_url(form.format("hunter2"))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("commit", ["", "--all", "a:b", "+main", "a b", "main\n"])
def test_a_commit_is_never_an_option_or_a_refspec(commit):
    with pytest.raises(ConfigError, match="not a commit"):
        check_commit(commit)


def test_a_worker_chooses_its_repositories():
    check_allowed("https://example.invalid/a", [])
    check_allowed("file:///srv/a", ["file:///srv/*"])
    for url, patterns in ("file:///srv/a", []), ("https://example.invalid/a", ["file:///srv/*"]):
        with pytest.raises(ConfigError, match=r"temporal\.repositories"):
            check_allowed(url, patterns)
