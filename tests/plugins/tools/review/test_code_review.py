import json
import os
import re
import subprocess

import pytest

from harmless_hookspecs import ModelInfo
from harmless_review import latest_review

BUG = {"severity": "high", "text": "Divides by zero.", "file": "a.py", "line": 2}


def git(folder, *arguments):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder, message="Change"):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)


@pytest.fixture
def repo(kit):
    kit.enable("review", "permissions", "plan")
    git(kit.project, "init", "-qb", "main")
    kit.write("a.py", "one\n")
    kit.write(".gitignore", "*.log\n")
    commit(kit.project, "First")
    return kit.project


async def diff(kit, **arguments):
    result = await kit.call("review", **arguments)
    assert not result.is_error, result.text
    return result.text


async def refusal(kit, **arguments):
    result = await kit.call("review", **arguments)
    assert result.is_error, result.text
    return result.text


async def test_working_tree_in_plan_mode(kit, repo):
    kit.settings["plan.start"] = True
    kit.write("staged.py", "staged\n")
    git(repo, "add", "staged.py")
    kit.write("a.py", "two\n")
    kit.write("new dir/ü *.py", "fresh\n")
    kit.write("blob", b"\0\1")
    kit.write("noise.log", "ignored\n")
    os.utime(repo / ".gitignore", (1, 1))
    index = (repo / ".git/index").read_bytes()
    text = await diff(kit)
    for part in ("4 files", "-one\n+two", "+staged", "b/new dir/ü *.py", "+fresh", "Binary"):
        assert part in text
    assert "ignored" not in text
    assert (repo / ".git/index").read_bytes() == index
    assert not kit.questions


async def test_base_and_commit(kit, repo):
    git(repo, "branch", "topic")
    kit.write("later.py", "on main\n")
    commit(repo)
    git(repo, "switch", "-q", "topic")
    kit.write("a.py", "two\n")
    commit(repo, "Say two")
    kit.write("a.py", "three\n")
    for text in (await diff(kit, base="main"), await diff(kit, commit="HEAD")):
        assert text.endswith("-one\n+two")
        assert "on main" not in text
    assert "Say two" in kit.results[-1].text
    assert "+one" in await diff(kit, commit="HEAD~1")
    git(repo, "merge", "-qm", "Merge", "main")
    assert "1 file:" in await diff(kit, commit="HEAD")
    assert "+on main" in kit.results[-1].text


async def test_no_repository_then_no_commit(kit):
    kit.enable("review")
    assert "not in a git repository" in await refusal(kit)
    git(kit.project, "init", "-q")
    kit.write("a.py", "one\n")
    git(kit.project, "add", ".")
    assert "+one" in await diff(kit)


async def test_a_ref_is_only_a_name(kit, repo):
    names = ["--output=made", "-p", "main; touch made", "$(touch made)", "a\0", "a\nb", "x" * 999]
    for name in [*names, "HEAD:a.py", "^HEAD", "HEAD..main", "a.py"]:
        for key in ("base", "commit"):
            assert "branch" in await refusal(kit, **{key: name})
    assert not (repo / "made").exists()
    assert "Did you mean 'main'" in await refusal(kit, base="mainn")
    assert "not both" in await refusal(kit, base="main", commit="HEAD")
    git(repo, "switch", "-q", "--orphan", "other")
    git(repo, "commit", "-qm", "Apart", "--allow-empty")
    assert "share no history" in await refusal(kit, base="main")


async def test_denied_files_stay_out(kit, repo):
    kit.settings["permissions.deny"] = ["Read(.env)"]
    kit.write(".env", "SECRET=1\n")
    commit(repo)
    git(repo, "mv", ".env", "plain")
    kit.write("plain", "public\n")
    (repo / "a.py").unlink()
    kit.write("a.py/.env", "SECRET=2\n")
    git(repo, "add", "-A")
    kit.write("new/.env", "SECRET=3\n")
    (repo / "link").symlink_to("new/.env")
    texts = [await diff(kit), await diff(kit, commit="HEAD")]
    commit(repo)
    texts += [await diff(kit, commit="HEAD"), await diff(kit, base="HEAD~1")]
    for text in texts:
        assert "SECRET" not in text
        assert "may not be read: .env" in text
    assert "+public" in texts[0]
    assert "-one" in texts[2]


async def test_the_repository_starts_no_program(kit, repo, tmp_path):
    ran = tmp_path / "ran"
    script = kit.write(tmp_path / "hooks/post-index-change", f"#!/bin/sh\ntouch {ran}\n")
    script.chmod(0o755)
    kit.write(".gitattributes", "*.py filter=f diff=d\n")
    kit.write("sub/b.py", "one\n")
    kit.write("sub/.gitattributes", "*.py filter=inner\n")
    git(repo / "sub", "init", "-q")
    commit(repo / "sub")
    kit.write("a.py", "two\n")
    commit(repo)
    kit.write("a.py", "six\n")
    kit.write("sub/b.py", "two\n")
    keys = "core.fsmonitor core.pager diff.external diff.d.textconv diff.d.command filter.f.clean"
    for key in keys.split():
        git(repo, "config", key, str(script))
    git(repo, "config", "core.hooksPath", str(script.parent))
    git(repo, "config", "diff.submodule", "diff")
    git(repo / "sub", "config", "filter.inner.clean", str(script))
    git(repo / "sub", "config", "core.fsmonitor", str(script))
    assert "+six" in await diff(kit)
    assert "+two" in await diff(kit, commit="HEAD")
    assert "+two" in await diff(kit, base="HEAD~1")
    assert not ran.exists()
    git(repo, "diff")
    assert ran.exists()


async def test_a_folder_of_a_larger_repository(kit, repo):
    kit.write("part/b.py", "one\n")
    commit(repo)
    kit.write("part/b.py", "inside\n")
    kit.write("a.py", "outside\n")
    kit.project = repo / "part"
    assert "+++ b/b.py" in await diff(kit)
    assert "outside" not in kit.results[-1].text
    assert "1 file:" in await diff(kit, commit="HEAD")


async def test_size_limits_say_how_to_go_on(kit, repo):
    kit.write("a.py", "x" * 5_000_000)
    kit.write("z.py", "last\n")
    text = await diff(kit)
    assert len(text) < 61_000
    assert "[There is more. Call again with offset=" in text
    assert text.endswith("a.py, z.py")
    assert (await diff(kit, path="z.py")).endswith("+last")
    for number in range(2000):
        kit.write(f"many/{number}", "")
    assert "limit is 2,000" in await refusal(kit)


async def test_following_the_offsets_gives_the_whole_diff_in_a_small_window(kit, repo):
    kit.write("a.py", "".join(f"é {number}\n" for number in range(500)))
    kit.write("new.py", "new\n" * 500)
    whole = (await diff(kit)).split("\n")[1:]
    kit.model.info = ModelInfo(context_window=4000)
    lines, offset = [], 0
    while offset is not None:
        text = await diff(kit, offset=offset)
        assert len(text.encode()) < 1750
        more = re.search(r"offset=(\d+)", text)
        lines += text.split("\n")[1 : -1 if more else None]
        offset = int(more[1]) if more else None
    assert lines == whole


async def test_time_limit(kit, repo):
    kit.settings["review.timeout"] = 0.2
    os.mkfifo(repo / "pipe")
    git(repo, "config", "include.path", str(repo / "pipe"))
    assert "stopped after 0.2 seconds" in await refusal(kit)


async def test_findings_follow_the_session(kit, repo):
    kit.settings["plan.start"] = True
    await diff(kit, base="main", findings=[{"severity": "low", "text": "Odd\x1b[2J"}, BUG])
    await refusal(kit, findings=[{**BUG, "severity": "grave"}])
    await refusal(kit, findings=[BUG] * 101)
    session = await kit.restart()
    assert (await kit.command("/review --findings")).splitlines() == [
        "Review of main...HEAD: 2 findings.",
        "  high    a.py:2  Divides by zero.",
        "  low     Odd\\x1b[2J",
    ]
    assert latest_review(await session.fork()) == latest_review(session)
    assert latest_review(await session.child()) is None
    assert "no findings" in await diff(kit, findings=[])
    session.rewind(session.turns[-1].id)
    assert len(latest_review(session).findings) == 2
    assert git(repo, "status", "--porcelain") == ""


async def test_the_command(kit, repo):
    assert "No changes to review" in await kit.command("/review")
    kit.write("a.py", "two\x1b\n")
    nothing = "No changes to review in the working tree (only docs)."
    assert await kit.command("/review --path docs") == nothing
    assert "+two\\x1b" in await kit.command("/review --diff")
    kit.model.calls("review").calls("review", findings=[BUG]).says("One bug.")
    assert json.loads(await kit.command("/review --json the locking"))["findings"] == [BUG]
    session = await kit.session()
    assert session.title == "Review of the working tree"
    assert session.turns[0].prompt.endswith("the locking")
    kit.model.says("Looks fine.")
    assert await session.run_command("/review") == 1
    assert "saved no findings. It said: Looks fine." in kit.notices[-1]
    assert await session.run_command("/review --base ''") == 2


async def test_a_chat_has_no_review(kit):
    kit.enable("review")
    async with await kit.harness.reopen(None) as chat:
        session = await chat.new_session()
        assert "review" not in await session.tools()
        assert await session.run_command("/review") == 2
