import pytest

from harmless_hookspecs import hookimpl


def rule(kit, paths, name="rule"):
    kit.write(f".claude/rules/{name}.md", f"---\npaths: {paths}\n---\n={name}\n")


@pytest.mark.parametrize(("tool", "path"), [("look", "a/b/x"), ("put", "a/b/x"), ("look", "a/b")])
async def test_nested_files_arrive_in_the_step_after_the_first_touch(kit, sent, tool, path):
    kit.write("a/AGENTS.md", "=outer")
    kit.write("a/b/.harmless/HARMLESS.md", "=inner")
    kit.write("a/b/c/AGENTS.md", "=deeper")
    kit.write("ab/AGENTS.md", "=sibling")
    kit.answer("yes")
    await kit.call(tool, path=path)
    assert "a/AGENTS.md, for files under a/:\n\n=outer" in sent.last_text()
    await kit.call("look", path="a/b/y")
    assert await sent.words() == ["outer", "inner"]


async def test_a_refused_call_or_one_outside_the_project_loads_nothing(kit, sent):
    kit.write("a/AGENTS.md", "=nested")
    kit.write("../project2/AGENTS.md", "=outside")
    rule(kit, "'**'")
    kit.answer("no", "yes")
    assert (await kit.call("put", path="a/x")).is_error
    assert not (await kit.call("look", path="../project2/x")).is_error
    assert await sent.words() == []


async def test_what_was_reached_follows_resume_compaction_and_rewind(kit, sent):
    kit.write("a/AGENTS.md", "=nested")
    rule(kit, "a/*")
    await kit.call("look", path="a/x")
    session = await kit.restart()
    assert await sent.words() == ["nested", "rule"]
    session.compact("Summary.", 0)
    assert await sent.words() == ["nested", "rule"]
    assert "=nested" in kit.model.requests[-1].system
    session.rewind(session.turns[0].id)
    assert await sent.words() == []
    await kit.call("look", path="a/x")
    assert await sent.words() == ["nested", "rule"]


async def test_steps_that_reach_nothing_new_do_not_load_again(kit, sent):
    loads = []

    class Counter:
        @hookimpl
        def register_context(self):
            loads.append(len(kit.model.requests))

    kit.add(Counter())
    kit.write("a/AGENTS.md", "=nested")
    rule(kit, "a/*")
    for path in "b/x", "a/x", "a/x", "a/y", "a/c/z", "x":
        kit.model.calls("look", path=path)
    await sent.text()
    assert loads == [0, 2]


async def test_a_file_that_a_tool_writes_applies_in_the_same_turn(kit, sent):
    kit.write("a/x", "")
    kit.answer("yes")
    kit.model.calls("look", path="a/x").calls("put", path="a/AGENTS.md", text="=new")
    assert await sent.words() == ["new"]


async def test_a_file_shared_by_two_folders_is_sent_once_and_holds_for_both(kit, sent):
    shared = kit.write("a/AGENTS.md", "=shared")
    kit.write("b/x", "").with_name("AGENTS.md").symlink_to(shared)
    kit.model.calls("look", path="a/x").calls("look", path="b/x")
    assert await sent.words() == ["shared"]
    assert "for files under b/:\n\nThose from a/AGENTS.md apply." in sent.last_text()


async def test_rules_without_paths_follow_the_instructions_in_sorted_order(kit, sent):
    kit.write("../.claude/rules/parent.md", "=parent")
    kit.write(".claude/rules/z.MD", "=z")
    kit.write(".claude/rules/m/n.md", "---\ndescription: =hidden\n---\n=n")
    kit.write(".claude/rules/a.md", "=a")
    kit.write(".claude/rules/notes.txt", "=text")
    (kit.project / ".claude/rules/m/loop").symlink_to("..")
    kit.write("AGENTS.md", "=agents")
    assert await sent.words() == ["agents", "a", "n", "z"]


@pytest.mark.parametrize(
    ("paths", "miss", "hit"),
    [
        ("'*.md'", "docs/a.md", "a.md"),
        ("src/*.py", "src/a/b.py", "src/b.py"),
        ("src/**/*.py", "lib/src/b.py", "src/b.py"),
        ("**/*.py", "a.pyc", ".ci/a/b.py"),
        ("\n  - x\n  - '*.{py,pyi}'", "a.pyx", "a.pyi"),
        ("{src,lib}/**", "test/a", "lib/a"),
        ("x, ./y/[ab].c", "y/c.c", "y/b.c"),
        ("docs/", "docs2/a", "docs/a/b"),
        ("['[z-a', '{1..99999999}', b]", "1", "b"),
        ("['*a*a*a*a*a*a*a*a*a*a*a*a*b', b]", "a" * 200, "b"),
    ],
)
async def test_a_rule_waits_for_a_matching_file(kit, sent, paths, miss, hit):
    rule(kit, paths)
    await kit.call("look", path=miss)
    assert "=rule" not in sent.last_text()
    await kit.call("look", path=hit)
    assert sent.last_text().count("=rule") == 1


async def test_a_rule_matches_a_link_by_either_name(kit, sent):
    rule(kit, "link.py", "by-link")
    rule(kit, "real.py", "by-target")
    (kit.project / "link.py").symlink_to(kit.write("real.py", ""))
    await kit.call("look", path="link.py")
    assert await sent.words() == ["by-link", "by-target"]


async def test_a_rule_saved_on_windows_keeps_its_scope(kit, sent):
    kit.write(".claude/rules/a.md", "\ufeff---\r\nPaths:\r\n- a.py\r\n---\r\n=rule\r\n")
    assert await sent.words() == []
    await kit.call("look", path="a.py")
    assert await sent.words() == ["rule"]


@pytest.mark.parametrize(
    ("paths", "problem"),
    [("[]", "is empty"), ("{a: b}", "list of strings"), ("'{1..9999}'", "matches nothing")],
)
async def test_paths_that_cannot_match_are_reported(kit, sent, paths, problem):
    rule(kit, paths)
    await kit.call("look", path="1")
    assert await sent.words() == []
    assert problem in (await sent.listing())[".claude/rules/rule.md"]["problem"]
    assert problem in kit.notices[0]


async def test_too_many_rules_are_reported(kit, sent):
    for number in range(501):
        kit.write(f".claude/rules/{number}.md", f"={number}")
    assert len(await sent.words()) == 500
    assert "only 500 rules" in kit.notices[0]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("run_shell", {"command": "cd a && cd 'b c' && true"}, ["outer", "inner"]),
        ("run_shell", {"command": "true --file=a/x::test"}, ["outer"]),
        ("run_shell", {"command": "grep -r needle ."}, ["outer", "inner"]),
        ("run_shell", {"command": "ls; echo 'not a'"}, []),
        ("grep", {"pattern": "needle"}, ["outer", "inner"]),
        ("grep", {"pattern": "absent"}, []),
        ("glob", {"pattern": "x"}, ["outer"]),
        ("list_dir", {}, []),
    ],
)
async def test_the_shell_and_searches_reach_nested_files(kit, sent, tool, arguments, words):
    kit.enable("shell", "search", "read")
    kit.answer("yes")
    for folder, word in {"a": "outer", "a/b c": "inner", "d": "other", "vendor/e": "alien"}.items():
        kit.write(f"{folder}/AGENTS.md", f"={word}")
    kit.write("a/x", ""), kit.write("a/b c/y", "needle/"), kit.write("vendor/e/z", "needle")
    assert not (await kit.call(tool, **arguments)).is_error
    assert await sent.words() == words


async def test_a_search_through_many_instructed_folders_only_names_them_once(kit, sent):
    kit.enable("search")
    for folder in "abcd":
        kit.write(f"{folder}/AGENTS.md", f"={folder}")
    for _ in range(2):
        await kit.call("glob", pattern="*")
    assert await sent.words() == []
    assert sent.last_text().count("once you work there: a, b, c, d") == 1
    await kit.call("look", path="c/x")
    assert await sent.words() == ["c"]
