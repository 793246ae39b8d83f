import pytest

from harmless_hookspecs import ConfigError, shown_mode
from harmless_permissions.grants import wider_grants
from harmless_permissions.modes import set_mode


async def test_once_is_once(kit, verdict):
    kit.answer("yes")
    assert [await verdict("make"), await verdict("make")] == ["ask", "ask"]


async def test_an_exact_call_is_allowed_until_harmless_exits(kit, verdict):
    kit.answer("call")
    assert [await verdict(c) for c in ("make a", "make a", "make b")] == ["ask", "allow", "ask"]
    await kit.restart()
    assert await verdict("make a") == "ask"


async def test_edits_are_allowed_for_the_session_but_nothing_else_and_no_denial(kit, verdict):
    kit.settings["permissions.deny"] = ["Edit(c)"]
    kit.answer("session")
    found = [await verdict(write=p) for p in ("a", "b", "c", "../d", ".git/config")]
    assert found == ["ask", "allow", "deny", "ask", "person"]
    assert [await verdict("rm -rf docs"), await verdict(fetch="a.test")] == ["ask", "ask"]
    assert wider_grants(await kit.session()) == ["all edits in the workspace"]


@pytest.mark.parametrize(
    ("line", "prefix", "also", "never"),
    [
        ("make", "make *", "make -j4 all", "cargo x"),
        ("make docs", "make docs *", "make docs V=1", "make clean"),
        ("pytest -q | tail", "pytest *", "pytest -x", "pytest; rm -rf docs"),
        ("python3 tool.py -v", "python3 tool.py *", "python3 tool.py", "python3 -c x"),
        ("python3 -m build", "python3 -m build *", "python3 -m build -w", "python3 -m pip"),
        ("git fetch origin", "git fetch *", "git fetch --all", "git push"),
        ("uv run tool.py a", "uv run tool.py a *", "uv run tool.py a b", "uv run rm a"),
        ("npm run dev", "npm run dev *", "npm run dev -- -p 1", "npm run deploy"),
    ],
)
async def test_the_first_lasting_offer_is_a_prefix_for_the_session(
    kit, verdict, line, prefix, also, never
):
    kit.answer("session")
    assert await verdict(line) == "ask"
    assert kit.questions[0].choices[1].label == f"Yes, and for the session: `{prefix}`"
    found = [await verdict(c) for c in (line, also, never, "rm -rf docs")]
    assert found == ["allow", "allow", "ask", "ask"]
    assert wider_grants(await kit.session()) == [f"`{prefix}`"]
    assert prefix in await kit.command("/permissions list")
    await kit.restart()
    assert await verdict(line) == "ask"


@pytest.mark.parametrize(
    "line",
    [
        *("python3 -V", "python3", "bash -c make", "node -e 1", "rm -rf build", "rm a"),
        *("git -c a=b fetch", "sudo -v", "docker run a", "npx -y a", "awk 1 $X", "eval $X"),
    ],
)
async def test_no_answer_opens_the_way_to_any_other_command(kit, verdict, line):
    others = ["rm -rf docs", "python3 -c x", "bash -c other", "git push", "sudo other", "npx other"]
    await verdict(line)
    for key in [choice.key for choice in kit.questions[0].choices if choice.accepts]:
        kit.answer(key)
        assert await verdict(line) == "ask"
        assert [await verdict(other) for other in others] == ["ask"] * len(others), key
        await kit.restart()


async def test_the_better_mode_is_offered_only_where_it_would_end_the_question(kit, verdict):
    await verdict(write="../a"), await verdict(fetch="a.test"), await verdict("make")
    assert not [c for question in kit.questions for c in question.choices if c.key == "mode"]
    assert shown_mode(await kit.session()).name == "ask"
    kit.answer("mode")
    assert [await verdict(write="a"), await verdict(write="b")] == ["ask", "allow"]
    assert shown_mode(await kit.session()).name == "accept-edits"


async def test_the_question_names_the_part_that_is_missing(kit, verdict):
    kit.settings["permissions.allow"] = ["Bash(pytest *)"]
    await verdict("pytest -q 2>&1 | tail -20 | shorten --hard")
    assert kit.questions[0].text.endswith("Not yet allowed: `shorten --hard`.")
    assert "--allow 'Bash(shorten --hard)'" in kit.notices[0]


@pytest.mark.parametrize(
    ("line", "rules", "also", "never"),
    [
        ("pytest -q | tail", "Bash(pytest *)", "pytest -x a", "pytest; rm a"),
        ("uv run pytest -q", "Bash(uv run pytest *)", "uv run pytest", "uv run rm a"),
        ("python -m mypy a", "Bash(python -m mypy *)", "python -m mypy", "python -c x"),
        ("npm run lint -- -q", "Bash(npm run lint *)", "npm run lint", "npm run deploy"),
        ("git commit -m 'a b'", "Bash(git commit *)", "git commit", "git push"),
        ("git push", "Bash(git push)", "git  push", "git push --force"),
        ("rm *.pyc", r"Bash(rm \*.pyc)", "rm *.pyc", "rm -r src a.pyc"),
        ("python -c 'a(\"*\")'", "Bash(python -c 'a(\"\\*\")')", None, "python -c 'a(\"b\")'"),
        ("PYTHONPATH=a tox", "Bash(PYTHONPATH=a tox *)", "PYTHONPATH=a tox -q", "PYTHONPATH=b tox"),
        ("make > log", "Bash(make), Edit(/log)", None, "make > other"),
        ("rm $X", "Bash(rm $X)", None, "X=a; rm $X"),
        ("echo a:*; go a:*", r"Bash(go a:\*)", None, "go a b"),
    ],
)
async def test_always_saves_a_narrow_rule_that_matches_next_time(
    kit, verdict, line, rules, also, never
):
    kit.answer("always")
    assert await verdict(line) == "ask"
    (always,) = (choice for choice in kit.questions[0].choices if choice.key == "always")
    assert always.label.endswith(f": {rules}")
    assert await verdict(line) == "allow"
    await kit.restart()
    assert [await verdict(c) for c in (line, also or line, never)] == ["allow", "allow", "ask"]
    assert list(kit.project.iterdir()) == []


async def test_always_for_files_and_hosts_and_forgetting(kit, verdict):
    kit.answer("always", "always", "always")
    for _ in range(2):
        found = [
            await verdict(write="a[1]*"),
            await verdict(read="../b"),
            await verdict(fetch="c.test"),
        ]
    assert found == ["allow"] * 3
    assert [await verdict(write="a1x"), await verdict(read="../c")] == ["ask", "ask"]
    await kit.command("/permissions forget 'WebFetch(domain:c.test)'")
    assert await verdict(fetch="c.test") == "ask"
    await kit.restart()
    assert "c.test" not in await kit.command("/permissions list")


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("explore", ["allow", "deny", "deny", "deny"]),
        ("review", ["allow", "deny", "ask", "ask"]),
        ("edit", ["allow", "allow", "ask", "ask"]),
        ("ship", ["allow", "allow", "allow", "ask"]),
    ],
)
async def test_presets_are_saved_with_the_session(kit, verdict, preset, expected):
    await verdict("ls")
    await kit.command(f"/mode {preset}")
    await kit.restart()
    found = [await verdict("ls"), await verdict(write="a")]
    assert [*found, await verdict("git commit -m a"), await verdict("git push")] == expected


async def test_the_flag_outranks_a_saved_mode(kit, verdict):
    await verdict("ls")
    await kit.command("/mode always-approve")
    kit.settings["permissions.mode"] = "ask"
    await kit.restart()
    assert await verdict("make") == "ask"
    with pytest.raises(ConfigError, match="'explore'"):
        set_mode(await kit.session(), "explor")


async def test_a_preset_bounds_each_turn(kit, verdict):
    await kit.command("/mode explore")
    for _ in range(40):
        kit.model.calls("touch", kind="read", target="a")
    result = await kit.ask()
    assert (result.outcome, result.steps) == ("limit", 40)
    assert await verdict("ls") == "allow"


async def test_a_child_follows_its_parents_rules_and_mode_as_they_change(kit, verdict):
    kit.settings |= {"permissions.mode": "always-approve", "permissions.deny": ["Bash(make)"]}
    child = await (await kit.session()).child()
    assert (await child.call("pretend", {"command": "make"})).is_error
    assert (await child.call("pretend", {"command": "tox"})).text == "ran"
    await kit.command("/mode explore")
    assert (await child.call("pretend", {"command": "tox"})).is_error


async def test_an_added_directory_is_saved_with_the_session(kit, verdict):
    (other := kit.project.parent / "other").mkdir()
    assert await verdict(read=other / "a") == "ask"
    await kit.command("/add-directory ../other")
    session = await kit.restart()
    assert await verdict(read=other / "a") == "allow"
    assert str(other) in "".join(message.text for message in session.messages)
    for bad in ("/", "''", "../missing"):
        assert await session.run_command(f"/add-directory {bad}") == 2
    await kit.command("/add-directory --remove ../other")
    assert await verdict(read=other / "a") == "ask"
