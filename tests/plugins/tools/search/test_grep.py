import asyncio
import os
import re

import psutil
import pytest

from harmless_hookspecs import Deny, ModelInfo, Read, hookimpl

RUNAWAY = {"pattern": "(a+)+$", "multiline": True}


@pytest.fixture
def engines():
    """Gives the processes that this test has started. Other tests' fixtures may keep theirs."""
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


async def test_hits_come_in_order_and_case_counts(kit, grep):
    kit.write("b.py", "x\nneedle\nNeedle\n")
    kit.write("a/z.txt", "a needle")
    kit.write(".env.example", "needle")
    kit.write(".git/config", "needle")
    assert await grep("needle") == ".env.example:1:needle\na/z.txt:1:a needle\nb.py:2:needle"
    assert await grep("(?i)needle", path="b.py") == "b.py:2:needle\nb.py:3:Needle"
    assert await grep("needle", path="a") == "a/z.txt:1:a needle"
    assert await grep("absent") == "No matches."


async def test_glob_may_be_a_list(kit, grep):
    for name in "a.c", "a.h", "b.c", "a b,c.md":
        kit.write(name, "hit")
    for glob, found in {
        "*.h,a*.c": "a.c\na.h",
        "*.{c,h} !b*": "a.c\na.h",
        "a*.{c,x}, *.h": "a.c\na.h",
        "a b,c.*": "a b,c.md",
    }.items():
        assert await grep("hit", glob=glob, output="files") == found


async def test_context_is_marked_and_groups_are_parted(kit, grep):
    kit.write("a", "1\nhit\nhit\n4\n5\n6\nhit\n")
    kit.write("b", "hit\n--\n")
    expected = "a-1-1 a:2:hit a:3:hit a-4-4 -- a-6-6 a:7:hit -- b:1:hit b-2---"
    assert (await grep("hit", context=1)).split("\n") == expected.split()


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"glob": "*.py"}, "a.py src/b.py"),
        ({"glob": "src/*.{ts,py}"}, "src/b.py src/c.ts"),
        ({"glob": "./src/"}, "src/b.py src/c.ts"),
        ({"glob": "!src"}, "a.py"),
        ({"type": "ts"}, "src/c.ts"),
        ({"type": "python", "glob": "src/**"}, "src/b.py"),
        ({"path": "built.py"}, "built.py"),
    ],
)
async def test_filters_narrow_but_never_bring_back_ignored_files(kit, grep, arguments, found):
    kit.write(".gitignore", "built.py")
    for name in ("a.py", "built.py", "src/b.py", "src/c.ts"):
        kit.write(name, "hit")
    assert await grep("hit", **arguments) == "\n".join(f"{name}:1:hit" for name in found.split())


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"output": "files", "context": 2}, "a b"),
        ({"output": "count"}, "a:2 b:1"),
        ({"output": "count", "ignore_case": True}, "a:2 b:1 c:1"),
        ({"output": "count", "multiline": True}, "a:2 b:1"),
        ({"output": "files", "offset": 1}, "b"),
        ({"path": "b", "before": 1}, "b-1-1 b:2:hit"),
        ({"path": "b", "context": 1, "after": 2}, "b-1-1 b:2:hit b-3-3 b-4-4"),
        ({"limit": 3}, "a:1:hithit a:2:hit b:2:hit"),
    ],
)
async def test_the_forms_of_output(kit, grep, arguments, found):
    for name, text in {"a": "hithit\nhit", "b": "1\nhit\n3\n4\n5", "c": "HIT"}.items():
        kit.write(name, text)
    assert (await grep("hit", **arguments)).split("\n") == found.split()


@pytest.mark.parametrize("arguments", [{"context": 1}, {"output": "count"}])
async def test_following_the_offsets_gives_every_line_once(kit, grep, arguments):
    for name in "abcde":
        kit.write(name, "hit\n2\n3\n4\n")
    lines, offset = [], 0
    while offset is not None:
        page = (await grep("hit", limit=4, offset=offset, **arguments)).split("\n")
        more = re.search(r"offset=(\d+)", page[-1])
        lines += page[:-1] if more else page
        offset = int(more[1]) if more else None
    assert len(lines) > 4 and lines == (await grep("hit", **arguments)).split("\n")


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
async def test_utf16_with_a_mark_is_searched_as_text(kit, grep, codec):
    kit.write("a", "\ufeffcafé\r\nthé\r\n".encode(codec))
    assert await grep("^.*é$") == "a:1:café\na:2:thé"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
async def test_line_endings_and_a_byte_order_mark_change_nothing(kit, grep, ending, mark):
    kit.write("a", mark + ending.join(["def f(", "  x", "):", "end", ""]))
    assert await grep(r"^def f\($") == "a:1:def f("
    assert await grep(r"f\(.*?\)", multiline=True) == "a:1:def f(\na:2:  x\na:3:):"
    assert await grep(r"x\n\):$", multiline=True) == "a:2:  x\na:3:):"
    assert (await grep(r" *$", multiline=True)).startswith("a:1:def f(\na:2:")


async def test_patterns_and_names_are_never_flags(kit, grep):
    for name in ("-", "--files", "a:1:b", "new\nline"):
        kit.write(name, "--version")
    names = ["-", "--files", "a:1:b", "new\\nline"]
    assert await grep("--version") == "\n".join(f"{name}:1:--version" for name in names)
    assert await grep("--version", path="--files") == "--files:1:--version"


async def test_the_users_ripgrep_config_and_the_projects_modules_are_unused(kit, grep, monkeypatch):
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(kit.write(kit.home / "rg", "--ignore-case")))
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(kit.project)
    kit.write("rg", "#!/bin/sh\nexit 9").chmod(0o755)
    kit.write("warnings.py", "raise SystemExit(9)")
    kit.write("a", "hit\nHIT")
    assert await grep("hit") == "a:1:hit"


async def test_odd_files_are_handled_by_kind(kit, grep):
    os.mkfifo(kit.project / "pipe")
    kit.write("binary", b"\0hit")
    kit.write("colour", "hit \x1b[2J")
    kit.write("huge", "hit" + "é" * 3_000_000)
    kit.write("latin", b"hit caf\xe9")
    assert (await grep("hit")).split("\n") == [
        "colour:1:hit \\x1b[2J",
        f"huge:1:hit{'é' * 497} [line cut]",
        "latin:1:hit caf\ufffd",
        "[Binary files that match: binary]",
    ]
    assert "is a pipe" in await grep("hit", path="pipe")


async def test_a_name_that_is_not_utf8_is_spelt_out(kit, grep, glob):
    try:
        kit.write(os.fsdecode(b"caf\xe9"), "hit")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert await grep("hit") == "caf\\udce9:1:hit"
    assert await glob("caf*") == ["caf\\udce9"]


async def test_a_file_past_the_size_limit_is_named(kit, grep):
    kit.settings["search.max_file_bytes"] = 10
    kit.write("big", "hit" * 4)
    assert await grep("hit") == "No matches.\n[Not searched, being over 10 bytes: big]"


async def test_output_is_cut_with_advice_and_the_engine_ends(kit, grep, engines):
    kit.model.info = ModelInfo(context_window=32_768)
    kit.write("a", "hit\n" * 500_000)
    *lines, note = (await grep("hit")).split("\n")
    assert 12_000 < len("\n".join(lines)) <= 12_288
    assert lines[-1] == f"a:{len(lines)}:hit"
    assert note.startswith("[There is more. Narrow the search")
    assert note.endswith(f" offset={len(lines)}.]")
    assert not engines()


async def test_order_holds_across_many_files(kit, grep):
    names = [f"{'n' * 200}{number:04}" for number in range(700)]
    for number, name in enumerate(names):
        kit.write(name, "miss" if number % 7 else "hit")
    assert await grep("hit") == "\n".join(f"{name}:1:hit" for name in names[::7])


async def test_a_key_is_masked_even_where_a_line_is_cut(kit, grep, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy-0123456789")
    kit.settings |= {"connections.c.provider": "scripted", "connections.c.api_key_env": "MY_KEY"}
    kit.write("a", "x" * 490 + "dummy-0123456789")
    assert await grep("x") == f"a:1:{'x' * 490}[masked:MY [line cut]"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pattern": "f("}, "regex"),
        ({"pattern": ""}, "1 to 20,000 characters"),
        ({"pattern": "a\0"}, "NUL"),
        ({"pattern": r"a\nb"}, "multiline=true"),
        ({"pattern": "a", "path": "nowhere"}, "no file or folder 'nowhere'"),
        ({"pattern": "a", "type": "pyhton"}, "Did you mean 'python'?"),
        ({"pattern": "a", "glob": "../*"}, "as `path`"),
        ({"pattern": "a", "glob": "/etc/*"}, "as `path`"),
        ({"pattern": "a", "context": -1}, "context"),
    ],
)
async def test_bad_input_is_an_error_that_names_the_cause(kit, grep, arguments, cause):
    text = await grep(**arguments)
    assert text.startswith("Error:") and cause in text
    assert kit.notices == []


async def test_a_file_that_a_guard_withholds_leaves_no_trace(kit, grep, glob):
    class Guard:
        @hookimpl
        def check_tool_call(self, effects):
            if any(isinstance(effect, Read) and "secret" in effect.path for effect in effects):
                return Deny("no")
            return None

    kit.add(Guard())
    kit.settings["search.max_file_bytes"] = 10
    for name, content in {"secret": "hit", "secret.bin": "\0hit", "secret.big": "hit" * 9}.items():
        kit.write(name, content)
    (kit.project / "link").symlink_to("secret")
    kit.write("open", "hit")
    assert await grep("hit") == "open:1:hit"
    assert await glob("*") == ["open"]
    assert await grep("hit", glob="secret*") == await grep("hit", glob="absent*")


async def test_python_takes_over_when_ripgrep_refuses_or_is_missing(kit, monkeypatch):
    kit.write("a", "ab\nac")
    assert (await kit.call("grep", pattern="a(?!b)")).text == "a:2:ac"
    monkeypatch.setenv("PATH", str(kit.home))
    assert (await kit.call("grep", pattern="ab")).text == "a:1:ab"


async def test_a_runaway_regex_meets_the_time_limit(kit, engines):
    kit.settings["search.timeout"] = 0.5
    kit.write("a", "a" * 60 + "!")
    result = await kit.call("grep", **RUNAWAY)
    assert result.is_error and "Stopped unfinished after 0.5 s" in result.text
    assert not engines()


async def test_a_runaway_regex_leaves_the_loop_free_and_can_be_aborted(kit, engines):
    kit.write("a", "a" * 60 + "!")
    kit.model.calls("grep", **RUNAWAY)
    turn = asyncio.create_task(kit.ask())
    while not engines():
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.1)
    (await kit.session()).abort()
    assert (await turn).outcome == "aborted"
    assert not engines()
