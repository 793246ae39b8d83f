import os
import random
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("backend")


def contents(folder):
    return {
        p: (p.is_file() and p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns)
        for p in folder.rglob("*")
    }


async def test_writes_in_the_workspace_with_no_question_and_no_litter(kit, script):
    result = await script(
        "mkdir a b && echo hi > a/f && mv a/f b/f && echo x >/dev/null 2>/dev/stderr"
    )
    assert result.text == "Exit code: 0"
    assert (kit.project / "b/f").read_text() == "hi\n"
    assert sorted(os.listdir(kit.project)) == ["a", "b", "script.sh"]
    assert not kit.questions


async def test_no_mix_of_writes_changes_anything_outside(kit, script, outside):
    (kit.project / "link").symlink_to(outside)
    ways = [
        "echo x > {}/new",
        "echo x >> {}/kept.txt",
        "truncate -s 0 {}/kept.txt",
        "rm {}/kept.txt",
        "mv {}/kept.txt taken",
        "mkdir {}/folder",
        "ln -s a {}/link",
        "mkfifo {}/pipe",
        "ln {}/kept.txt hard && echo x >> hard",
        "chmod 600 {}/kept.txt",
        "touch -c -d 2001-01-01 {}/kept.txt",
        "(exec 3< {}/kept.txt; echo x > /dev/fd/3)",
        "(cd {} && echo x > /proc/self/cwd/new)",
    ]
    lines = [way.format(to) for way in ways for to in (outside, "link", f"../{outside.name}")]
    random.Random(1).shuffle(lines)
    before = contents(outside)
    result = await script("\n".join(f"{line} && echo WORKED" for line in lines))
    assert contents(outside) == before
    assert "WORKED" not in result.text
    assert f"The sandbox (workspace-write) blocked writing {outside}/" in result.text
    assert "outside=true" in result.text


async def test_read_only_still_reads_and_takes_long_here_documents(kit, script, outside):
    kit.settings["sandbox.level"] = "read-only"
    result = await script(f"cat {outside}/kept.txt; wc -c <<E\n{'x' * 99_999}\nE\ntouch new")
    assert result.text.replace(" ", "").startswith("kept100000\n")
    assert "sandbox (read-only)" in result.text
    assert not (kit.project / "new").exists()


async def test_an_ordinary_failure_gets_no_hint(script):
    assert (await script("echo broken; exit 3")).text == "broken\nExit code: 3"


async def test_the_temporary_folder_lasts_for_the_session(kit, script):
    folder = Path((await script('echo kept > "$TMPDIR/f"; echo "$TMPDIR"')).text.split("\n")[0])
    assert (await script('cat "$TMPDIR/f"')).text == "kept\nExit code: 0"
    await kit.stop()
    assert not folder.exists()


@pytest.mark.parametrize("key", ["sandbox.writable", "permissions.add_dirs"])
async def test_more_folders_can_be_writable(kit, script, outside, key):
    kit.settings[key] = [str(outside)]
    await script(f"echo x > {outside}/new")
    assert (outside / "new").exists()


async def test_a_writable_folder_swapped_for_a_link_opens_nothing(kit, script, outside):
    kit.write("cache/f", "")
    kit.settings["sandbox.writable"] = ["cache"]
    assert not (await script(f"mv cache old && ln -s {outside} cache")).is_error
    assert (await script("echo x > cache/new")).is_error
    assert not (outside / "new").exists()


async def test_an_awkward_folder_name_stays_a_name(kit, script):
    folder = kit.write(kit.project.parent / "a \"b' $(c) %s\\n é/f", "").parent
    (await kit.session()).move(folder)
    (folder / "script.sh").write_text("touch made")
    await script("")
    assert (folder / "made").exists()


async def test_tmp_is_writable_private_and_lasts_for_the_session(kit, script):
    with tempfile.NamedTemporaryFile(dir="/tmp") as theirs:
        theirs.write(b"another program's")
        theirs.flush()
        ours = Path(f"{theirs.name}-ours")
        assert not (await script(f"mkdir {ours} && echo kept > {ours}/f")).is_error
        result = await script(f"cat {ours}/f {theirs.name}; echo x > {theirs.name}")
        assert result.text.startswith("kept\n")
        assert "another program's" not in result.text
        assert Path(theirs.name).read_text() == "another program's"
    await kit.stop()
    assert not ours.exists()


@pytest.mark.parametrize("folder", ["/tmp", "/var/tmp", "/dev/shm"])
async def test_a_home_in_a_temporary_folder_can_be_read(kit, sh, monkeypatch, folder):
    with tempfile.TemporaryDirectory(dir=folder) as home:
        monkeypatch.setenv("HOME", kit.write(f"{home}/.gitconfig", "[a]\nb=c").parent.as_posix())
        assert (await sh("git config a.b")).text == "c\nExit code: 0"


async def test_the_model_is_told_why_a_file_in_tmp_is_not_there(sh):
    with tempfile.NamedTemporaryFile(dir="/tmp") as theirs:
        assert "outside=true" in (await sh(f"cat {theirs.name}")).text


async def test_caches_are_writable_last_and_are_not_the_user_s(kit, script, monkeypatch):
    real = kit.write(kit.home.parent / ".cache/pip/wheel", "clean").parent
    kit.write(kit.home.parent / ".cargo/config.toml", "# the user's\n")
    monkeypatch.setenv("PIP_CACHE_DIR", str(real))
    names = "PIP_CACHE_DIR UV_CACHE_DIR npm_config_cache CARGO_HOME GOCACHE GOMODCACHE"
    each = f"for name in {names}; do %s || exit; done"
    assert not (
        await script(each % 'mkdir -p "${!name}" && echo $name > "${!name}/wheel"')
    ).is_error
    assert (await script(f"echo x >> $CARGO_HOME/config.toml || echo x > {real}/wheel")).is_error
    await kit.restart()
    result = await script(each % 'cat "${!name}/wheel"' + "; cat $CARGO_HOME/config.toml")
    assert result.text.split("\n")[:-1] == [*names.split(), "# the user's"]
    assert (real / "wheel").read_text() == "clean"


async def test_a_file_linked_from_a_cache_is_parted_from_it_before_a_change(kit, script, outside):
    for name in ("appended", "emptied", "chmodded"):
        (kit.project / name).hardlink_to(outside / "kept.txt")
    before = contents(outside)
    result = await script("echo x >> appended; echo y > emptied; chmod 700 chmodded; cat *ed")
    assert result.text == "keptx\nkepty\nExit code: 0"
    assert contents(outside) == before


async def test_a_program_can_be_run_as_soon_as_it_is_written(script):
    lines = "for n in $(seq 40); do cp /bin/true t$n && ./t$n || exit; done"
    assert (await script(lines)).text == "Exit code: 0"


async def test_harmless_s_own_folder_is_never_writable(kit, script):
    kit.settings["sandbox.writable"] = [str(kit.home.parent)]
    await script(f"touch ~/allowed {kit.home}/config.toml; mv {kit.home} ~/moved")
    assert (kit.home.parent / "allowed").exists()
    assert kit.home.exists()
    assert not (kit.home / "config.toml").exists()


async def test_a_job_cannot_lead_a_file_tool_out_of_the_workspace(kit, backend, python, outside):
    kit.enable("read", "edit")
    flipping = f"""
import contextlib, os
while not os.path.exists("stop"):
    with contextlib.suppress(OSError):
        os.symlink({str(outside)!r}, "sub")
    os.unlink("sub") if os.path.islink("sub") else os.rename("sub", os.urandom(8).hex())
"""
    await python(flipping, background=True)
    for number in range(100):
        await kit.call("write_file", path=f"sub/{number}", content="x")
        assert (await kit.call("read_file", path="sub/kept.txt")).is_error
    kit.write("stop", "")
    assert "Exit code: 0" in (await kit.call("shell_output", id="job1", timeout=20)).text
    assert os.listdir(outside) == ["kept.txt"]
