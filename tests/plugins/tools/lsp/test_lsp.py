import asyncio
import json
import os
import random
import sys
from pathlib import Path

import pytest

from fakes.counterparts import counterpart
from harmless_core import Harness
from harmless_hookspecs import Deny, Read, Write, hookimpl, tool
from harmless_lsp import edits
from harmless_lsp.choosing import account
from harmless_lsp.documents import from_position, to_position


@pytest.fixture(autouse=True)
def _settle_quickly(monkeypatch):
    monkeypatch.setattr("harmless_lsp.server._SETTLE", 0.01)


class Editor:
    """A stranger's tool that writes, and a guard."""

    @hookimpl
    def register_tools(self):
        @tool(effects=lambda path: [Write(path)])
        def put(session, path: str, text: str) -> str:
            """Write a file."""
            session.resolve(path).write_text(text)
            return "Written."

        @tool(effects=lambda old, new: [Write(old), Write(new)])
        def move(session, old: str, new: str, more: str) -> str:
            """Move a file, and add to it."""
            moved = session.resolve(old).rename(session.resolve(new))
            moved.write_text(moved.read_text() + more)
            return "Moved."

        return [put, move]

    @hookimpl
    def check_tool_call(self, effects):
        if any(isinstance(e, Read) and Path(e.path).stem == "private" for e in effects):
            return Deny("private")
        return None


async def prepare(kit, mode="push", *, command=None, trusted=True):
    command = command or [sys.executable, str(Path(__file__).with_name("scripted_server.py")), mode]
    kit.write(
        kit.home / "config.toml",
        f'[lsp.servers.test]\ncommand = {json.dumps(command)}\nextensions = [".PY"]\n',
    )
    kit.enable("lsp")
    kit.add(Editor())
    kit.settings.setdefault("lsp.edit_wait", 30)
    kit.write("a.py", "x = '😀' BAD\n")
    if trusted:
        kit.harness.trust.grant([])
        await kit.stop()


async def ask(kit, operation="diagnostics", path="a.py", **position):
    return (await kit.call("lsp", operation=operation, path=path, **position)).text


async def put(kit, text, path="a.py"):
    kit.answer("yes")
    return (await kit.call("put", path=path, text=text)).text


def pids(kit):
    path = kit.project / "pids"
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


async def test_jedi_is_found_on_the_path(kit, tmp_path, monkeypatch):
    jedi = counterpart("jedi-language-server", "pip install jedi-language-server")
    (tmp_path / "jedi-language-server").symlink_to(jedi)
    monkeypatch.setenv("PATH", str(tmp_path))
    kit.settings["lsp.timeout"] = 120
    await prepare(kit)
    (kit.home / "config.toml").unlink()
    kit.write("lib.py", "\ufeff\r\ndef greet():\r\n    pass\r\n")
    kit.write("a b.py", "from lib import greet\ngreet()\n")
    kit.write("private.py", "from lib import greet\n")
    assert await ask(kit, "definition", "a b.py", line=2, column=1) == "lib.py:2:5"
    assert (await ask(kit, "references", "a b.py", line=2, column=1)).split("\n") == [
        "a b.py:1:17",
        "a b.py:2:1",
        "lib.py:2:5",
        "[1 hidden: not in a file that may be read]",
    ]
    # This server publishes no diagnostics for a path that is escaped in its URI.
    assert await ask(kit, path="lib.py") == "No diagnostics found."
    edited = await put(kit, "def f(:\n", "lib.py")
    assert "New diagnostics:\nlib.py:1:7: error: SyntaxError" in edited


@pytest.mark.parametrize("mode", ["push", "pull"])
async def test_an_edit_shows_only_what_it_brought_in(kit, mode):
    await prepare(kit, mode)
    assert await ask(kit) == "1:9: error: bad word"
    assert await put(kit, "\n\nx = '😀' BAD\n") == "Written."
    assert await put(kit, "new BAD\nx = '😀' BAD\n") == (
        "Written.\n\nNew diagnostics:\na.py:1:5: error: bad word"
    )
    assert await put(kit, "reworded BAD\n") == "Written."
    assert (await put(kit, "BAD\n" * 15, "b.py")).endswith("[5 more: the lsp tool lists them]")
    assert await put(kit, "BAD", "private.py") == "Written."
    assert await put(kit, "BAD", "a.txt") == "Written."


@pytest.mark.parametrize("mode", ["push", "pull", "typescript", "rust-analyzer"])
async def test_the_first_edit_starts_the_server(kit, mode):
    await prepare(kit, mode)
    assert await put(kit, "BAD", "a.txt") == "Written."
    assert pids(kit) == []
    assert await put(kit, "new BAD\nx = '😀' BAD\n") == (
        "Written.\n\nNew diagnostics:\na.py:1:5: error: bad word"
    )


async def test_a_moved_files_old_errors_are_not_new(kit):
    await prepare(kit, "pull")
    kit.answer("yes", "yes")
    assert (await kit.call("move", old="a.py", new="b.py", more="")).text == "Moved."
    result = await kit.call("move", old="b.py", new="c.py", more="BAD")
    assert result.text == "Moved.\n\nNew diagnostics:\nc.py:2:1: error: bad word"


@pytest.mark.parametrize(("mode", "old"), [("quiet", "fine\n"), ("loading", "old BAD\n")])
async def test_with_no_word_on_the_old_text_the_changed_lines_count(kit, monkeypatch, mode, old):
    monkeypatch.setattr(edits, "_WAIT_FOR_OLD", 0.05)
    kit.settings["lsp.edit_wait"] = 10
    await prepare(kit, mode)
    kit.write("a.py", old)
    assert await put(kit, f"{old}BAD") == "Written.\n\nNew diagnostics:\na.py:2:1: error: bad word"
    assert any("changed lines" in text for text in kit.harness.warnings) == ("BAD" in old)


async def test_an_edit_in_an_untrusted_project_starts_nothing(kit):
    await prepare(kit, trusted=False)
    assert await put(kit, "BAD\nBAD") == "Written."
    assert (pids(kit), kit.notices) == ([], [])


async def test_late_diagnostics_cover_all_the_edits_and_keep_the_turn_going(kit):
    kit.settings["lsp.edit_wait"] = 0.01
    await prepare(kit, "late")
    kit.answer("yes", "yes")
    kit.model.calls("put", path="a.py", text="x = '😀' BAD\ngone BAD")
    kit.model.calls("put", path="a.py", text="x = '😀' BAD\n\nstays BAD")
    kit.model.says("Done.").says("I will mend it.")
    session = await kit.session()
    session.subscribe(lambda *_: len(kit.model.requests) == 3 and kit.write("go", ""))
    assert (await kit.ask()).text == "I will mend it."
    assert [result.text for result in kit.results] == ["Written."] * 2
    note = kit.model.requests[-1].messages[-1].text
    assert note == "New diagnostics from your edit:\na.py:3:7: error: bad word"


async def test_a_silent_server_is_waited_for_once(kit, monkeypatch):
    waits, wait = [], asyncio.wait

    async def counted(tasks, timeout=None, **options):
        waits.extend([timeout] * bool(timeout and timeout < 0.2))
        return await wait(tasks, timeout=timeout, **options)

    monkeypatch.setattr(edits, "_WAIT_AT_THE_END", 0.05)
    monkeypatch.setattr(asyncio, "wait", counted)
    kit.settings["lsp.edit_wait"] = 0.05
    await prepare(kit, "silent")
    for name in "abc":
        assert await put(kit, "BAD", f"{name}.py") == "Written."
    assert len(waits) == 2
    assert kit.harness.warnings == ["The turn ends with no word from the language server on a.py."]


@pytest.mark.parametrize(("mode", "starts"), [("push", 4), ("mute", 1)])
async def test_edits_give_up_on_a_broken_server(kit, mode, starts):
    kit.settings["lsp.timeout"] = 0.5 if mode == "mute" else 60
    await prepare(kit, mode)
    for number in range(6):
        assert await put(kit, "CRASH", f"{number}.py") == "Written."
    assert len(pids(kit)) == starts
    (warning,) = kit.harness.warnings
    assert "No diagnostics followed an edit" in warning


async def test_a_plugins_server_in_claude_codes_format(kit):
    script = str(Path(__file__).with_name("scripted_server.py"))
    good = {
        "command": sys.executable,
        "args": [script, "recording"],
        "extensionToLanguage": {".zz": "zed", ".d.zz": "header"},
        "env": {"GIVEN": "given"},
        "initializationOptions": {"option": 1},
        "settings": {"a": {"b": [2]}},
        "maxRestarts": 3,
    }
    servers = {"bad": {"command": "x"}, "absent": good | {"command": "no-such-ls"}, "good": good}

    class Bundle:
        @hookimpl(optionalhook=True)
        def register_language_servers(self):
            return [(name, entry, kit.home / ".lsp.json") for name, entry in servers.items()]

    kit.add(Bundle())
    await prepare(kit)
    assert (await put(kit, "BAD", "a.d.zz")).endswith("a.d.zz:1:1: error: bad word")
    heard = (kit.project / "heard").read_text()
    for words in ('{"option": 1}', '"settings": {"a"', '"result": [[2]]} given', '"header"'):
        assert words in heard
    assert "extensionToLanguage" in kit.harness.warnings[0]
    assert "no-such-ls" in kit.harness.warnings[1]
    used = [row.key for row in await account(kit.harness) if row.used]
    assert used == ["lspServers.good"]


async def test_a_project_with_nothing_to_trust_still_needs_trust(kit):
    await prepare(kit, trusted=False)
    assert "`harmless trust`" in await ask(kit)
    assert pids(kit) == []
    assert kit.run("trust", "--yes").returncode == 0
    done = kit.run("lsp", "diagnostics", "a.py", "--json")
    assert json.loads(done.stdout)["results"] == [
        {"line": 1, "column": 9, "severity": "error", "message": "bad word"}
    ]


async def test_sessions_share_a_server_that_stops_with_the_last(kit):
    await prepare(kit)
    first, second = await kit.session(), await kit.harness.new_session()
    arguments = {"operation": "diagnostics", "path": "a.py"}
    await asyncio.gather(first.call("lsp", arguments), second.call("lsp", arguments))
    await second.close()
    assert await kit.command("/lsp diagnostics a.py") == "1:9: error: bad word"
    [pid] = pids(kit)
    await kit.stop()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_a_crash_is_explained_and_mended(kit):
    await prepare(kit)
    kit.write("b.py", "CRASH")
    text = await ask(kit, path="b.py")
    assert "exit code 7" in text
    assert "scripted complaint" in text
    assert await ask(kit) == "1:9: error: bad word"
    assert len(pids(kit)) == 2


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("mute", "did not start in 0.2 s"),
        ("garbage", "broke the protocol"),
        ("deep", "broke the protocol"),
        ("huge", "over the limit of 32,000,000 bytes"),
        ("shapeless", "breaks the protocol"),
        ("refusing", "not offered"),
        ("missing", "could not be started"),
    ],
)
async def test_faults(kit, mode, words):
    kit.settings["lsp.timeout"] = 0.2 if mode == "mute" else 60
    await prepare(kit, mode, command=["./missing"] if mode == "missing" else None)
    assert words in await ask(kit, "definition", line=1, column=1)


async def test_logs_on_stdout_and_floods_do_not_break_the_connection(kit):
    await prepare(kit, "noisy")
    for _ in range(2):
        text = await ask(kit, "definition", line=1, column=2)
        assert text == "a.py:1:2\n" * 200 + "[50 more left out: the limit is 200]"
    assert len(pids(kit)) == 1


async def test_plan_mode_allows_it_and_a_chat_does_not_have_it(kit):
    await prepare(kit)
    kit.enable("permissions", "plan")
    await kit.command("/plan")
    assert await ask(kit) == "1:9: error: bad word"
    assert not kit.questions
    options = {"settings": kit.settings, "plugins": [kit.model], "only": ["lsp"]}
    async with Harness(None, home=kit.home, **options) as chat:
        assert "lsp" not in await (await chat.new_session()).tools()


async def test_bad_calls_start_nothing(kit):
    await prepare(kit)
    assert "whole file" in await ask(kit, line=1)
    assert "needs a line and a column" in await ask(kit, "definition", line=1)
    assert "no line 0" in await ask(kit, "definition", line=0, column=1)
    assert "no column 99" in await ask(kit, "references", line=1, column=99)
    assert "[lsp.servers]" in await ask(kit, path=str(kit.write("a.unknown", "")))
    assert "over the limit" in await ask(kit, path=str(kit.write("big.py", "x" * 2_000_001)))
    os.mkfifo(kit.project / "pipe.py")
    assert "regular file" in await ask(kit, path="pipe.py")
    kit.answer("yes")
    assert "outside the trusted" in await ask(kit, path=str(kit.write("../outside.py", "")))
    assert pids(kit) == []


async def test_a_plugin_supplies_a_server_that_needs_no_trust(kit):
    class Borrowed:
        @hookimpl(optionalhook=True)
        def find_language_server(self):
            return self

        async def sync(self, path, text):
            self.uri = path.as_uri()

        async def request(self, method, params):
            self.position = params["position"]
            return [{"targetUri": self.uri, "targetSelectionRange": {"start": self.position}}]

        async def diagnostics(self, path):
            await asyncio.Event().wait()

    kit.add(server := Borrowed())
    kit.settings["lsp.timeout"] = 0.05
    await prepare(kit, trusted=False)
    assert await ask(kit, "definition", line=1, column=9) == "a.py:1:9"
    assert server.position == {"line": 0, "character": 9}
    assert "gave no diagnostics in 0.05 s" in await ask(kit)


def test_positions_survive_the_round_trip():
    rng = random.Random(1)
    for _ in range(200):
        line, column = "".join(rng.choices("aé語😀\t", k=12)), rng.randint(1, 13)
        position = to_position([line], 1, column)
        assert position["character"] == column - 1 + line[: column - 1].count("😀")
        assert from_position([line], position) == (1, column)
