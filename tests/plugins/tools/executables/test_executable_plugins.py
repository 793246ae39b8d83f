import asyncio
import json
import re
from pathlib import Path

import psutil
import pytest

import harmless_executables
from harmless_executables import deliver, delivery_kinds
from harmless_hookspecs import HarmlessError

README = Path(harmless_executables.__file__).parents[2] / "README.md"
SPEC = {"name": "box", "tools": [{"name": "go"}], "delivers": ["sms"]}


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("executables", "plan")


def install(kit, body="cat", spec=SPEC, *, name="box", project=False, before=""):
    """A program that also notes each verb that it is given."""
    folder = kit.project / ".harmless" if project else kit.home
    text = spec if isinstance(spec, str) else json.dumps(spec)
    script = f"""#!/bin/sh
echo "$1" >> {kit.home}/verbs
{before}
if [ "$1" = spec ]; then printf %s '{text}'; exit; fi
{body}
"""
    path = kit.write(folder / "plugins" / name, script)
    path.chmod(0o755)
    return path


def verbs(kit):
    return (kit.home / "verbs").read_text().split() if (kit.home / "verbs").exists() else []


async def listed(kit):
    return {info.name: info for info in await harmless_executables.list_plugins(kit.harness)}


async def tools(kit):
    return [name for name in await (await kit.session()).tools() if "__" in name]


async def trust(kit):
    await kit.command("/trust --yes")
    await kit.stop()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def is_gone(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_the_example_in_the_manual_works(kit):
    script = re.search(r"```sh\n(.*?)```", README.read_text(), re.DOTALL)[1]
    kit.write(kit.home / "plugins/dice", script).chmod(0o755)
    assert (await kit.call("dice__roll", sides=6)).text in list("123456")
    assert await deliver(kit.harness, "logbook", "a b; $(id)", "héllo")
    assert (kit.home / "workspace/logbook.txt").read_text() == "To a b; $(id):\nhéllo\n"
    assert not await deliver(kit.harness, "sms", "1", "hello")


async def test_a_tool_gets_its_arguments_and_folder_but_no_key(kit, monkeypatch):
    monkeypatch.setenv("BOX_KEY", "dummy-value")
    kit.write(
        kit.home / "config.toml",
        '[connections.c]\nprovider = "scripted"\napi_key_env = "BOX_KEY"\n',
    )
    install(kit, 'echo "$* $PWD $HARNESS_ROOT [$BOX_KEY]"; cat; echo noise >&2')
    place, given = (await kit.call("box__go", session="é", n=[1])).text.split("\n")
    assert place == f"run go {kit.project} {kit.project} []"
    assert json.loads(given) == {"session": "é", "n": [1]}
    assert kit.questions == []


@pytest.mark.parametrize(
    "change", [{"writes": True}, {"tools": [{"name": "go", "writes": True}]}], ids=["all", "one"]
)
async def test_a_tool_that_writes_asks_and_plan_mode_refuses_it(kit, change):
    install(kit, spec=SPEC | change)
    install(kit, spec=SPEC | {"name": "reader"}, name="reader")
    kit.answer("yes", "yes")
    assert (await kit.call("box__go")).text == "{}"
    await kit.command("/plan")
    assert "plan mode" in (await kit.call("box__go")).text.lower()
    assert (await kit.call("reader__go")).text == "{}"
    assert len(kit.questions) == 1 and verbs(kit).count("run") == 2


async def test_the_spec_is_cached_until_the_file_changes(kit):
    install(kit)
    for _ in range(2):
        assert await tools(kit) == ["box__go"]
        await kit.stop()
    assert verbs(kit) == ["spec"]
    install(kit, spec=SPEC | {"name": "new"})
    assert await tools(kit) == ["new__go"]
    await kit.stop()
    next(kit.home.glob("executables/*.json")).write_text("{")
    assert await tools(kit) == ["new__go"]


async def test_a_projects_program_runs_only_as_it_was_trusted(kit):
    install(kit, project=True)
    assert (await listed(kit))["box"].status == "untrusted"
    assert await tools(kit) == [] and not await deliver(kit.harness, "sms", "1", "hi")
    assert verbs(kit) == []
    await trust(kit)
    assert (await kit.call("box__go")).text == "{}"
    install(kit, "echo changed", project=True)
    assert "harmless trust" in (await kit.call("box__go")).text
    with pytest.raises(HarmlessError, match="harmless trust"):
        await deliver(kit.harness, "sms", "1", "hi")
    install(kit, project=True, name="late")
    assert (await listed(kit))["late"].status == "failed"
    assert verbs(kit) == ["spec", "run"]


async def test_the_projects_wins_a_name_and_a_chat_has_only_the_users(kit):
    install(kit, "echo user")
    install(kit, "echo project", project=True)
    await trust(kit)
    assert (await kit.call("box__go")).text == "project"
    assert (await listed(kit))["box"].status == "skipped"
    assert (await delivery_kinds(kit.harness))["sms"].name == "project:box"
    async with await kit.harness.reopen(None) as chat:
        assert (await (await chat.new_session()).call("box__go", {})).text == "user"


def test_the_command_lists_and_disables_it_and_safe_never_starts_it(kit):
    def row(*flags):
        rows = json.loads(kit.run(*flags, "plugin", "list", "--json").stdout)
        return next((r["status"], r["kind"], r["version"]) for r in rows if r["name"] == "box")

    install(kit, spec=SPEC | {"version": "2.0"}, name="box.sh")
    assert row("--safe") == ("skipped", "executable", None) and verbs(kit) == []
    assert kit.run("plugin", "disable", "box").returncode == 0
    assert row() == ("disabled", "executable", None)


async def test_other_files_in_the_folder_are_left_alone(kit):
    for name in ("_helper", ".hidden", "box~", "folder/box"):
        install(kit, name=name)
    kit.write(kit.home / "plugins/README.md", "# Notes")
    kit.write(kit.home / "plugins/words.py", "#!/usr/bin/env python3\n").chmod(0o755)
    assert await listed(kit) == {} and verbs(kit) == []


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda path: path.chmod(0o644), "chmod +x"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n")), "LF line ends"),
        (lambda path: path.write_text("#!/bin/sh\necho hello"), "valid manifest"),
        (lambda path: path.write_text("#!/bin/sh\necho oops >&2; exit 3"), "code 3.\noops"),
        (lambda path: path.write_text(path.read_text().replace("delivers", "write")), "`write`"),
    ],
)
async def test_a_broken_program_is_named_and_the_others_work(kit, spoil, advice):
    install(kit)
    spoil(install(kit, name="broken"))
    assert (await kit.call("box__go")).text == "{}"
    (warning,) = kit.harness.warnings
    assert "'broken' did not load" in warning and advice in warning


async def test_awkward_names_are_mapped_and_unusable_tools_dropped(kit):
    names = ["a.b", "a_b", "x" * 90, "x" * 91]
    bad = {"name": "bad", "input_schema": {"properties": {"a": {"type": "nope"}}}}
    spec = {"name": "box", "version": "2.0", "tools": [*({"name": n} for n in names), bad]}
    install(kit, 'echo "$2"', "\ufeff" + json.dumps(spec) + "\r\n")
    assert {(await kit.call(name)).text for name in await tools(kit)} == set(names) - {"a_b"}
    assert [re.search("tool '(.*?)'", w)[1] for w in kit.harness.warnings] == ["a_b", "bad"]
    assert (await listed(kit))["box"].version == "2.0"


async def test_a_spec_that_hangs_delays_one_start_only(kit):
    install(kit, before=f"[ -e {kit.home}/mended ] || sleep 600")
    kit.settings["executables.spec_timeout"] = 0.2
    assert await tools(kit) == []
    await kit.stop()
    kit.settings["executables.spec_timeout"] = 60
    kit.write(kit.home / "mended", "")
    assert await tools(kit) == [] and "spec_timeout" in kit.harness.warnings[0]
    assert (await listed(kit))["box"].status == "loaded"


@pytest.mark.parametrize(
    ("body", "failed", "ending"),
    [
        ("yes", True, r"printed over 1,000,000 bytes"),
        ("yes | head -c 5000000 >&2; echo last >&2; exit 2", True, r"(?s)exit code 2.*last$"),
        ("kill -9 $$", True, "signal 9"),
        (r"printf 'a\377'", False, "^a\ufffd$"),
        ("true", False, "printed nothing"),
    ],
)
async def test_output_is_bounded_and_failures_are_told(kit, body, failed, ending):
    install(kit, body)
    result = await kit.call("box__go", unread="x" * 200_000)
    assert result.is_error == failed and re.search(ending, result.text)
    assert len(result.text) < 5000


async def test_a_run_is_stopped_at_its_time_limit(kit):
    install(kit, "sleep 600")
    kit.settings["executables.timeout"] = 0.2
    assert "0.2 seconds (executables.timeout)" in (await kit.call("box__go")).text


@pytest.mark.parametrize("last", ["wait", "exit"])
async def test_nothing_outlives_a_run_that_ends_or_is_aborted(kit, last):
    install(kit, f"sleep 600 & echo $! > part; mv part pid; {last}")
    kit.model.calls("box__go").says("Done.")
    turn = asyncio.create_task(kit.ask())
    await until((kit.project / "pid").exists)
    if last == "wait":
        (await kit.session()).abort()
    await turn
    await until(lambda: is_gone(kit.project / "pid"))
    assert kit.results[0].is_error == (last == "wait")


async def test_a_delivery_that_cannot_be_made_raises(kit):
    install(kit, "echo no signal >&2; exit 1")
    for destination, text, problem in [
        ("1", "hi", "no signal"),
        ("1\0", "hi", "one line"),
        ("1", "x" * 1_000_001, "over 1,000,000 bytes"),
    ]:
        with pytest.raises(HarmlessError, match=problem):
            await deliver(kit.harness, "sms", destination, text)
    assert verbs(kit) == ["spec", "deliver"]
