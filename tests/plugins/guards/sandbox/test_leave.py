"""What a confined command stops and asks for, and the files of which it sees a masked copy."""

import os
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("backend")

SECRET = "planted-9f8e7d6c5b4a39281706"
DOTENV = f"API_KEY={SECRET}\n"


@pytest.fixture
def host(kit):
    def run(lines):
        return subprocess.check_output(["bash", "-ec", lines], cwd=kit.project, text=True)

    kit.enable("secrets")
    run("git init -q -b main; echo '*.sh' > .gitignore; git add .; git commit -qm First")
    return run


@pytest.mark.parametrize(
    "work",
    [
        "git checkout -q other; test -f .envrc -a -f .vscode/tasks.json",
        "git worktree add -q .trees/a other; git -C .trees/a status -s",
        "git worktree add -q $TMPDIR/a",
        "git clone -q . copy",
        "git -c protocol.file.allow=always submodule -q add $PWD lib",
        "git config core.hooksPath .husky/_; mkdir -p .husky/_; touch .husky/_/{a,b} & wait $!",
    ],
)
async def test_work_on_protected_files_is_one_question(kit, host, script, work):
    host(
        "git checkout -qb other; mkdir .vscode; touch .envrc .vscode/tasks.json; git add .;"
        "git commit -qm Second; git checkout -q main"
    )
    kit.answer("yes")
    assert (await script(f"set -e; {work}")).text == "Exit code: 0"
    assert [question.person_only for question in kit.questions] == [True]


async def test_a_yes_covers_one_command_and_what_it_says(kit, host, script, outside):
    kit.settings["permissions.deny"] = ["Edit(locked)"]
    kit.write(".env", DOTENV)
    kit.answer("yes")
    await script(f"touch .envrc; touch locked {outside}/new; mv .env moved; rev moved")
    await script("touch .zshrc")
    assert set(os.listdir(kit.project)) == {".git", ".gitignore", "script.sh", ".env", ".envrc"}
    assert os.listdir(outside) == ["kept.txt"]


async def test_with_nobody_to_ask_the_outcome_says_so(kit, script):
    kit.write("script.sh", "touch .envrc; true")
    kit.model.calls("run_shell", command="bash script.sh").says("Done.")
    assert (await kit.ask()).unapproved
    assert "protected" in kit.results[0].text


async def test_a_secret_file_can_be_added_to_but_never_overwritten(kit, host, script):
    file = kit.write(".env", DOTENV)
    result = await script(
        "echo A=1 >> .env; touch .env; sed -i s/A/B/ .env; cat .env > x; cp x .env; mv x .env"
    )
    assert file.read_text() == f"{DOTENV}A=1\n"
    assert "masked copy" in result.text
    assert not kit.questions


@pytest.mark.parametrize("work", ["mv app site", "rm -r app"])
async def test_a_folder_with_a_secret_file_goes_after_a_yes(kit, host, script, work):
    file = kit.write("app/.env", DOTENV)
    await script(work)
    assert file.read_text() == DOTENV
    kit.answer("yes")
    assert (await script(work)).text == "Exit code: 0"
    assert not file.parent.exists()


async def test_a_running_job_does_not_see_a_secret_file_that_is_saved_again(kit, host, sh):
    file = kit.write(".env", DOTENV)
    kit.write("job.sh", "touch up; until [ -f saved ]; do sleep 0.01; done; rev .env")
    job = (await sh("bash job.sh", timeout=0.2)).details["job"]
    kit.write("new", DOTENV).replace(file)
    kit.write("saved", "")
    text = (await kit.call("shell_output", id=job, timeout=20)).text
    assert "=YEK_IPA" in text
    assert SECRET[::-1] not in text


async def test_git_s_settings_keep_a_login_that_commands_do_not_see(kit, host, script):
    address = f"https://me:{SECRET}@example.invalid/a.git"
    host(f"git remote add origin {address}; git update-ref refs/remotes/origin/fix HEAD")
    result = await script(
        "set -e; git config user.name X; git checkout -q fix; git branch -m mended; rev .git/config"
    )
    assert SECRET[::-1] not in result.text
    assert not result.is_error
    read = host("git config remote.origin.url; git config branch.mended.remote")
    assert read == f"{address}\norigin\n"
    assert not kit.questions
