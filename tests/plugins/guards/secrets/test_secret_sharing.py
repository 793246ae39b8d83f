"""What commands go without, and how the user lets them have it."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

VALUE = "q7Zr2xLp9Wm4Tk8v"


@pytest.fixture
def kit(kit, monkeypatch):
    kit.enable("secrets", "read", "search", "permissions")
    monkeypatch.setenv("CI_TOKEN", VALUE[::-1])
    kit.write(".env", f"API_TOKEN={VALUE}\n")
    return kit


async def withheld(kit):
    session = await kit.session()
    answers = await kit.harness.hooks.strict.collect(
        "withhold_from_commands", session=session, folders=[]
    )
    return next(answer for answer in answers if str(Path.home() / ".netrc") in answer.hidden)


async def test_settings_files_lose_their_credentials_and_keep_the_rest(kit):
    registry = "registry=https://npm.test/\n"
    files = {
        ".npmrc": (
            f"{registry}//npm.test/:_authToken={VALUE}\n",
            f"{registry}# A login is withheld.\n",
        ),
        ".config/pip/pip.conf": (
            f"[global]\nindex-url = https://me:{VALUE}@pip.test/\n",
            "[global]\nindex-url = https://pip.test/\n",
        ),
        ".bashrc": (
            f"export PATH=~/bin:$PATH\nexport GH_TOKEN={VALUE}\n",
            "export PATH=~/bin:$PATH\nexport GH_TOKEN=[masked:GH_TOKEN]\n",
        ),
    }
    for name, (real, _) in files.items():
        kit.write(Path.home() / name, real)
    plain = kit.write(Path.home() / ".zshrc", "export EDITOR=vi\n")
    stand_ins = (await withheld(kit)).stand_ins
    assert str(plain) not in stand_ins
    for name, (_, copy) in files.items():
        assert stand_ins[str(Path.home() / name)].decode() == copy


async def test_a_tracked_file_has_no_stand_in_for_git_to_commit(kit):
    kit.write(".env.test", f"TEST_TOKEN={VALUE}x\n")
    kit.write(".gitignore", ".env\n")
    subprocess.run("git init -q && git add .env.test", shell=True, cwd=kit.project, check=True)
    assert [*(await withheld(kit)).stand_ins] == [str(kit.project / ".env")]
    assert VALUE not in (await kit.call("read_file", path=".env.test")).text


async def test_a_file_that_the_user_adds_or_changes_is_noticed(kit):
    await withheld(kit)
    late = kit.write("deep/er/.env", "LATE_TOKEN=came-later-1\n")
    kit.write(".env", "API_TOKEN=rotated-value-2\n")
    assert str(late) in (await withheld(kit)).stand_ins
    assert "-" not in kit.harness.scrub("came-later-1 rotated-value-2")


async def test_reading_a_credential_file_asks_and_is_still_masked(kit):
    kit.settings["permissions.add_dirs"] = [str(Path.home())]
    path = kit.write(Path.home() / ".netrc", "machine a.test login me password open-sesame\n")
    assert "open-sesame" not in (await kit.call("grep", pattern="sesame", path="~")).text
    assert (await kit.call("read_file", path=str(path))).is_error
    kit.answer("yes")
    shown = (await kit.call("read_file", path=str(path))).text
    assert shown == "1\tmachine a.test login me password [masked:password]\n"


async def test_one_question_is_remembered(kit):
    kit.settings["permissions.mode"] = "accept-edits"
    kit.answer("no", "yes")
    assert (await kit.call("request_secrets", names=["$CI_TOKEN", "API_TOKEN"])).is_error
    assert "CI_TOKEN" in (await withheld(kit)).variables
    await kit.call("request_secrets", names=["$CI_TOKEN", "API_TOKEN"])
    assert "CI_TOKEN, .env" in kit.questions[1].text
    await kit.restart()
    assert not (await kit.call("request_secrets", names=[".env"])).is_error
    now = await withheld(kit)
    assert ("CI_TOKEN" in now.variables, now.stand_ins, len(kit.questions)) == (False, {}, 2)
    assert kit.harness.scrub(VALUE) == "[masked:API_TOKEN]"


async def test_sharing_one_key_leaves_the_others_hidden(kit):
    one, other = (kit.write(Path.home() / ".ssh" / name, "key") for name in ("one", "other"))
    await kit.command(f"/secrets share {one}")
    hidden = (await withheld(kit)).hidden
    assert str(other) in hidden and not {str(one), str(one.parent)} & set(hidden)


@pytest.mark.parametrize(("name", "cause"), [("CI_TOKN", "'CI_TOKEN'?"), (".env", "cannot be")])
async def test_what_cannot_be_shared_is_refused_before_any_question(kit, name, cause):
    kit.settings["permissions.deny"] = ["Read(.env)"]
    assert cause in (await kit.call("request_secrets", names=["CI_TOKEN", name])).text
    assert not kit.questions


def test_the_command_lists_shares_and_forgets(kit):
    def states():
        listed = kit.run("secrets", "--json").stdout
        assert VALUE not in listed
        return {Path(row["name"]).name: row["state"] for row in json.loads(listed)}

    assert kit.run("secrets", "share", ".env", "CI_TOKEN").returncode == 0
    assert kit.run("secrets", "forget", "CI_TOKEN").returncode == 0
    assert states().items() >= {".env": "shared", "CI_TOKEN": "withheld"}.items()


async def test_a_damaged_record_shares_nothing(kit):
    await kit.command("/secrets share CI_TOKEN")
    next((kit.home / "secrets").iterdir()).write_text("{")
    assert "CI_TOKEN" in (await withheld(kit)).variables
    assert "secrets forget --all" in kit.notices[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_the_stand_in_of_gits_config_keeps_every_line_in_its_place(kit, ending):
    lines = [
        '[remote "origin"]',
        f"\turl = https://me:{VALUE}@git.test/a",
        "[http]",
        f"\textraheader = Authorization: Bearer {VALUE}",
        "",
        "[sendemail]",
        f"\tsmtppass = {VALUE}",
    ]
    (path := kit.write(".git/config", "")).write_bytes(ending.join(lines).encode())
    copy = (await withheld(kit)).stand_ins[str(path)].decode()
    same = [old == new for old, new in zip(lines, copy.split(ending), strict=True)]
    assert same == [VALUE not in line for line in lines] and VALUE not in copy


async def test_gits_exclude_file_has_a_stand_in_only_when_it_needs_one(kit):
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    exclude = str(kit.project / ".git/info/exclude")
    assert (await withheld(kit)).stand_ins[exclude].endswith(b"\n/.env\n")
    kit.write(".gitignore", ".env\n")
    assert exclude not in (await withheld(kit)).stand_ins


@pytest.mark.parametrize("watched", [True, False])
async def test_in_a_large_project_a_new_file_is_withheld_from_the_next_command(
    kit, monkeypatch, watched
):
    if not watched:
        monkeypatch.setattr("harmless_secrets.tree._LOCAL", ())
    folders = [kit.write(f"src/{n % 20}/{n}/a", "").parent for n in range(400)]
    chance = random.Random(3)
    for step in range(40):
        folder = chance.choice(folders)
        if folder.exists() and step % 4 == 1:
            shutil.rmtree(folder)
        elif folder.exists() and step % 4 == 2:
            folder.parent.rename(moved := kit.project / f"moved{step}")
            folder = chance.choice([folder, moved / folder.name])
        await withheld(kit)
        kit.write(folder / f"{step}.env", f"API_TOKEN={VALUE}\n")
        assert {*(await withheld(kit)).stand_ins} == {*map(str, kit.project.rglob("*.env"))}
