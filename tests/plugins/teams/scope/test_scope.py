import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import harmless_scope as scope
from harmless_hookspecs import HarmlessError

FOLDER = "missions/pay/slices/cards"


@pytest.fixture
def root(kit):
    kit.enable("scope")
    scope.add_project(kit.project, "A shop")
    scope.add_mission(kit.project, "pay", "/")
    scope.add_slice(kit.project, "pay", "cards", "By card", "Charged once\n\nRefused if bad")
    scope.add_proof(kit.project, "pay", "cards", "run1", "2 passed")
    return kit.project


def judge(root, item=1, verdict="accept", **changes):
    grounds = {"judge": "ana", "reason": "clean", "evidence": "run1"} | changes
    return scope.add_judgment(root, "pay", "cards", item, verdict, **grounds)


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


async def test_from_intent_to_proved(kit):
    kit.enable("scope")
    assert "no slices" in await kit.command("/scope progress")
    await kit.command("/scope project 'A shop'")
    await kit.command("/scope mission pay /")
    await kit.command("/scope slice pay cards 'By card' Once 'Bad\x1b'")
    kit.write("log", "\ufeff2 passed\r\n")
    await kit.command("/scope proof pay cards run1 --file log")
    folder = kit.project / FOLDER
    assert (folder / "proof/run1.md").read_bytes() == b"2 passed\n"
    spec = "# Intent\n\nBy card\n\n# Specification\n\nOnce\nBad\x1b\n"
    assert (folder / "SPEC.md").read_text() == spec
    line = "/scope judge pay cards {} --evidence run1 --reason clean --judge ana"
    assert ": open (1 accepted" in await kit.command(line.format("1 accept"))
    assert ": rejected" in await kit.command(line.format("2 REJECT"))
    assert ": proved" in await kit.command(line.format("2 accept"))
    before = files(kit.project)
    shown = await kit.command("/scope show pay cards")
    assert shown.startswith("# Project\nA shop\n\n# Mission pay\n/\n\n# Slice cards\nBy card")
    assert "2. [accepted] Bad\\x1b\n   ana, citing run1: clean" in shown
    progress = json.loads(await kit.command("/scope progress pay cards --json"))
    assert [progress[key] for key in ("items", "accepted", "rejected", "open")] == [2, 2, 0, 0]
    assert json.loads(await kit.command("/scope progress --json")) == [progress]
    assert json.loads(await kit.command("/scope show pay cards --json"))["progress"] == progress
    assert files(kit.project) == before


def test_refusals_change_nothing(root):
    before = files(root)
    for says, attempt in [
        ("never overwritten", lambda: scope.add_project(root, "x")),
        ("never overwritten", lambda: scope.add_mission(root, "pay", "x")),
        ("never overwritten", lambda: scope.add_slice(root, "pay", "cards", "x", "y")),
        ("never overwritten", lambda: scope.add_proof(root, "pay", "cards", "run1", "x")),
        ("has no SPEC.md", lambda: scope.add_mission(root / "missions", "m", "x")),
        ("Did you mean 'pay'", lambda: scope.add_slice(root, "pays", "s", "x", "y")),
        ("no slice", lambda: scope.add_proof(root, "pay", "cash", "p", "x")),
        ("intent is blank", lambda: scope.add_mission(root, "m", " \n")),
        ("specification is blank", lambda: scope.add_slice(root, "pay", "s", "x", "\n")),
        ("Leave it out", lambda: scope.add_slice(root, "pay", "s", "x\n# Specification\nz", "y")),
        ("proof is blank", lambda: scope.add_proof(root, "pay", "cards", "p", "")),
        ("not text", lambda: scope.add_proof(root, "pay", "cards", "p", "\udcff")),
        ("limit", lambda: scope.add_proof(root, "pay", "cards", "p", "x" * 1_000_001)),
        ("no item 3", lambda: judge(root, 3)),
        ("no item 0", lambda: judge(root, 0)),
        ("no verdict", lambda: judge(root, 1, "maybe")),
        ("no proof", lambda: judge(root, evidence="run2")),
        ("judge is blank", lambda: judge(root, judge="")),
        ("reason is blank", lambda: judge(root, reason=" ")),
    ]:
        with pytest.raises(HarmlessError, match=says):
            attempt()
    for name in ("/", "~", "..", "a/b", "-a", ".git", "a b", "a\\b", "", "a\n", "a" * 101):
        with pytest.raises(HarmlessError, match="cannot name a mission"):
            scope.add_mission(root, name, "x")
        with pytest.raises(HarmlessError, match="cannot name a slice"):
            scope.read_slice(root, "pay", name)
        with pytest.raises(HarmlessError, match="cannot name a proof"):
            judge(root, evidence=name)
    assert files(root) == before


def test_files_as_people_save_them(kit, root):
    clean = scope.read_slice(root, "pay", "cards")
    text = "\ufeff\n# INTENT \nBy card\n#  specification\n Charged once \n\n\nRefused if bad"
    kit.write(f"{FOLDER}/SPEC.md", text.replace("\n", "\r\n"))
    assert scope.read_slice(root, "pay", "cards") == clean
    for broken in ("", "# Intent\n\nx", "# Intent\n# Specification\ny", "x\n# Specification\ny"):
        kit.write(f"{FOLDER}/SPEC.md", broken)
        with pytest.raises(HarmlessError, match=r"cards/SPEC\.md"):
            scope.read_slice(root, "pay", "cards")


@pytest.mark.parametrize("damage", ["", "[", "{}", '[{"item": "1"}]', "[" * 100_000], ids=len)
def test_damaged_judgments_are_named_and_kept(kit, root, damage):
    path = kit.write(f"{FOLDER}/judgments.json", damage)
    with pytest.raises(HarmlessError, match=r"judgments\.json is damaged"):
        judge(root)
    assert path.read_text() == damage


def test_no_link_is_followed_out_of_the_project(root, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (root / "missions/away").symlink_to(outside)
    with pytest.raises(HarmlessError, match="leads out"):
        scope.add_mission(root, "away", "x")
    (outside / "secret").write_text("x")
    (root / FOLDER / "proof/leak.md").symlink_to(outside / "secret")
    with pytest.raises(HarmlessError, match="leads out"):
        scope.read_proof(root, "pay", "cards", "leak")
    assert list(outside.iterdir()) == [outside / "secret"]


def test_the_last_judgment_with_a_proof_decides(root):
    chance, history, seen = random.Random(3), [], set()
    for step in range(80):
        if history and chance.random() < 0.3:
            proof, _, _ = history.pop()
            (root / FOLDER / f"proof/{proof}.md").unlink()
        else:
            item, verdict = chance.choice([1, 2]), chance.choice(["accept", "reject", "withdraw"])
            scope.add_proof(root, "pay", "cards", f"p{step}", "x")
            judge(root, item, verdict, evidence=f"p{step}")
            history.append((f"p{step}", item, verdict))
        last = list({item: verdict for _, item, verdict in history}.values())
        status = "proved" if last == ["accept"] * 2 else "rejected" if "reject" in last else "open"
        assert scope.read_progress(root, "pay", "cards").status == status
        seen.add(status)
    assert len(seen) == 3


def test_judges_at_once_lose_nothing(root):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: judge(root, reason=str(n)), range(32)))
    stored = json.loads((root / FOLDER / "judgments.json").read_text())
    assert sorted(int(each["reason"]) for each in stored) == list(range(32))


async def test_the_model_judges_in_the_name_that_it_was_given(kit, root):
    where = {"mission": "pay", "slice": "cards"}
    verdict = where | {"item": 1, "verdict": "accept", "reason": "ok", "evidence": "run2"}
    assert "pay cards: open" in (await kit.call("scope_read")).text
    assert "2. [open] Refused if bad" in (await kit.call("scope_read", **where)).text
    assert "cannot name" in (await kit.call("scope_read", mission="..", slice="x")).text
    assert not kit.questions
    kit.answer("no", "yes", "yes", "yes")
    await kit.call("scope_proof", **where, name="run2", text="refused")
    await kit.call("scope_proof", **where, name="run2", text="3 passed")
    assert (await kit.call("scope_read", **where, proof="run2")).text == "3 passed\n"
    session = await kit.session()
    assert f"by session {session.id}" in (await kit.call("scope_judge", **verdict)).text
    session.state(scope.JUDGE).set("dev-review@starter")
    assert (await kit.call("scope_judge", **verdict, judge="ana")).is_error
    await (await session.child()).call("scope_judge", verdict)
    assert scope.read_progress(root, "pay", "cards").deciding["1"].judge == "dev-review@starter"


async def test_tools_are_offered_only_where_there_are_missions(kit, root, tmp_path):
    child = await (await kit.session()).child(cwd=tmp_path)
    assert "scope_read" not in await child.tools()
    child.state(scope.ROOT).set(str(root))
    child.refresh()
    assert "scope_read" in await child.tools()
