"""A secret is not lost: to a commit or a backup of its mask, or to an edit."""

import re
import subprocess

import pytest

from fakes.plugins import plugin
from fakes.sandboxes import BACKENDS, use_backend
from harmless_hookspecs import Read, ToolError, Write, tool

VALUE = "q7Zr2xLp9Wm4Tk8v"
DOTENV = f"PORT=3\nAPI_KEY={VALUE}\nDB_PASSWORD=sunshine\n"
ONE, OTHER = (f"ghp_{VALUE[::-1] * 2}{end}" for end in ("aB1c", "Zy9x"))
COMMIT = "git -c user.name=A -c user.email=a@b.test commit -qm work"


@pytest.fixture
def kit(kit):
    kit.enable("secrets", "read", "edit", "patch", "shell", "permissions", "sandbox")
    kit.settings["permissions.mode"] = "accept-edits"
    kit.write(".env", DOTENV)
    kit.write("a.txt", "a\n")
    return kit


@pytest.fixture(params=BACKENDS)
def confined(kit, request):
    use_backend(kit, request.param)

    async def run(command):
        return (await kit.call("run_shell", command=command)).text

    return run


def host(kit, command):
    return subprocess.check_output(command, shell=True, cwd=kit.project, text=True)


def content(kit, name):
    return (kit.project / name).read_bytes().decode()


async def test_git_passes_over_stand_ins_that_nothing_ignores(kit, confined):
    host(kit, "git init -q; printf mine >> .git/info/exclude; touch mine")
    kit.write("we ird[1]/.env.local", DOTENV)
    kit.write("prod.env", DOTENV)
    kit.write(".gitignore", "prod.env\n")
    await confined(f"git add -A && {COMMIT} && : > .gitignore")
    await confined(f"git add -A && {COMMIT}")
    assert host(kit, "git ls-files") == ".gitignore\na.txt\n"
    stash = "git -c user.name=A -c user.email=a@b.test stash"
    assert "Exit code: 0" in await confined(f"touch new && {stash} -u && git stash pop")
    assert "?? .env\n" in host(kit, "git status -s") and not kit.questions
    assert "Git sees .env with masks" in await confined("git add -f .env")
    assert host(kit, "git ls-files") == ".gitignore\na.txt\n"
    kit.answer("yes")
    await confined(f"{stash} --all")
    assert content(kit, ".env") == DOTENV


async def test_nor_does_a_new_repository_commit_one(kit, confined):
    assert "git rm --cached" in await confined(f"git init -q; git add -A; {COMMIT}")
    assert host(kit, "git rev-list --all") == "" and "Git sees .env with masks" in kit.notices[-1]
    await kit.restart()
    await confined(COMMIT)
    assert host(kit, "git rev-list --all") == ""
    await confined(f"git rm -qf --cached .env; git add -A; {COMMIT}")
    assert host(kit, "git ls-tree --name-only HEAD") == "a.txt\n"


async def test_a_copy_of_a_stand_in_is_named_to_the_model_and_the_person(kit, confined):
    said = await confined("cat .env > .env.bak; sed s/3/4/ .env > new; cat a.txt > b.txt")
    assert "missing from .env.bak, new." in said and kit.notices[-1] in said
    many = "mkdir d; touch d/{1..300}; cat .env > d/kept"
    assert "missing from d/kept." in await confined(many)
    assert "missing" not in await confined("touch c.txt")


async def test_a_key_is_withheld_unless_a_command_made_it(kit, confined):
    kit.write("config/master.key", VALUE)
    await confined("echo 9f2$((6*7))a1b2c3d4e5f6a7 > test.key")
    assert (await confined("cat test.key | wc -c; cut -c-4 config/*")).startswith("20\n[mas\n")
    kit.write("test.key", f"{VALUE}-by-the-user")
    assert (await confined("cut -c-4 test.key")).startswith("[mas\n")


ERASURES = [
    ("write_file", {"path": ".env", "content": "PORT=1\n"}),
    ("replace", {"path": ".env", "old_string": "DB_PASSWORD", "new_string": "NOTE"}),
    ("replace", {"path": ".env", "old_string": "API_KEY=[masked:API_KEY]\n", "new_string": ""}),
    ("apply_patch", {"patch": "*** Begin Patch\n*** Delete File: .env\n*** End Patch"}),
]


@pytest.mark.parametrize(("name", "arguments"), ERASURES)
async def test_erasing_a_secret_takes_a_persons_yes(kit, name, arguments):
    await kit.call("read_file", path=".env")
    assert "use `replace`" in (await kit.call(name, **arguments)).text
    assert content(kit, ".env") == DOTENV
    kit.answer("yes")
    assert not (await kit.call(name, **arguments)).is_error
    assert kit.questions[-1].person_only and "erase secrets from .env: " in kit.questions[-1].text


async def test_but_not_where_git_has_it(kit):
    host(kit, "git init -q; git add .env")
    await kit.call("read_file", path=".env")
    assert not (await kit.call("write_file", path=".env", content="PORT=1\n")).is_error


async def test_an_edit_that_keeps_the_secrets_asks_nothing(kit):
    await kit.call("replace", path=".env", old_string="PORT=3", new_string="PORT=4")
    shown = re.sub(r"(?m)^\d+\t", "", (await kit.call("read_file", path=".env")).text)
    await kit.call("write_file", path=".env", content=f"A=1\n{shown}")
    assert content(kit, ".env") == f"A=1\n{DOTENV.replace('=3', '=4')}" and not kit.questions


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
async def test_a_secret_in_utf16_is_masked_and_kept_but_not_copied(kit, codec):
    kit.enable("search")
    file = kit.write(".env", f"\ufeff{DOTENV}TOKEN={ONE}\n".replace("\n", "\r\n").encode(codec))
    before, line = file.read_bytes(), "API_KEY=[masked:API_KEY]"
    assert f"\n2\t{line}\n" in (await kit.call("read_file", path=".env")).text
    assert f".env:2:{line}\n" in (await kit.call("grep", pattern="=")).text
    copied = await kit.call("replace", path=".env", old_string=line, new_string=f"{line}\nB{line}")
    assert "not altered or copied" in copied.text
    await kit.call("replace", path=".env", old_string=f"3\n{line}", new_string=f"4\n{line}")
    assert file.read_bytes() == before.replace("=3".encode(codec), "=4".encode(codec))
    assert not any(secret in str(kit.results) for secret in (VALUE, "sunshine", ONE))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
async def test_utf16_that_a_command_prints_is_shown_and_masked(kit, codec, ending):
    kit.write("s.py", f'\ufeffa{ending}first_line = "{ONE}"{ending}'.encode(codec))
    text = (await kit.call("run_shell", command="cat s.py")).text
    assert 'first_line = "[masked:' in text and "a" in text.partition("\n")[0]


@pytest.mark.parametrize(
    "edit",
    [
        {"old_string": "ghp_", "new_string": "ghp "},
        {"old_string": "p", "new_string": "-", "replace_all": True},
        {"edits": [{"old_string": '"g', "new_string": '"'}]},
    ],
)
async def test_an_edit_cannot_break_a_secrets_shape(kit, edit):
    kit.write("s.py", source := f'one = "{ONE}"\n')
    result = await kit.call("replace", path="s.py", **edit)
    assert "bring it to light" in result.text and content(kit, "s.py") == source


async def test_a_secret_stays_masked_when_the_name_that_marked_it_changes(kit):
    kit.write("run.sh", f"OTHER_TOKEN={VALUE[::-1]}\n")
    await kit.call("replace", path="run.sh", old_string="OTHER_TOKEN", new_string="x")
    assert (await kit.call("read_file", path="run.sh")).text.startswith("1\tx=[masked:")
    assert content(kit, "run.sh") == f"x={VALUE[::-1]}\n" and VALUE[::-1] not in str(kit.results)


async def test_a_secret_that_is_known_by_its_place_is_masked_beside_a_line_number(kit):
    kit.write("a.txt", "sunshine\n")
    assert (await kit.call("read_file", path="a.txt")).text == "1\t[masked:DB_PASSWORD]\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_secret_can_be_taken_out_of_the_source(kit, ending):
    source = f'pw = "{VALUE}"\none = "{ONE}"\nother = "{OTHER}"\nend = 1\n'
    kit.write("s.py", "").write_bytes(source.replace("\n", ending).encode())
    await kit.call("replace", path="s.py", old_string='"[masked:API_KEY]"', new_string="env()")
    lines = ' one = "[masked:token]"\n-other = "[masked:token]"\n+other = env()\n'
    patch = f"*** Begin Patch\n*** Update File: s.py\n{lines}*** End Patch"
    await kit.call("apply_patch", patch=patch)
    expected = f'pw = env()\none = "{ONE}"\nother = env()\nend = 1\n'
    assert content(kit, "s.py") == expected.replace("\n", ending)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("DB_PASSWORD=[masked:DB_PASSWORD]", "shown=[masked:DB_PASSWORD]"),
        ("end", "end [masked:DB_PASSWORD]"),
        ("end", "DB_PASSWORD=[masked:DB_PASSWORD]"),
        ("end", "[masked:API_KEY]"),
        ("[masked:token]", "which of the two?"),
        ("not there [masked:DB_PASSWORD]", ""),
    ],
)
async def test_a_quoted_mask_neither_spreads_nor_shows_its_value(kit, old, new):
    kit.write("notes", text := f"DB_PASSWORD=sunshine\n{ONE}\n{OTHER}\nend\n")
    result = await kit.call("replace", path="notes", old_string=old, new_string=new)
    assert result.is_error and content(kit, "notes") == text
    assert "sunsh" not in repr([result, kit.events])


async def test_nor_does_a_tool_that_repeats_its_arguments(kit):
    @tool(effects=lambda path: [Read(path), Write(path)])
    def fussy(path: str, text: str):
        raise ToolError(f"I cannot use {text[:6]}")

    kit.add(plugin(tools=[fussy]))
    result = await kit.call("fussy", path=".env", text="[masked:API_KEY]")
    assert "quote one place" in result.text and VALUE[:6] not in result.text
