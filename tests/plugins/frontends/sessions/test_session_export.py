import json
import random

import pytest
from markdown_it import MarkdownIt

from fakes.sessions import eventful_session
from harmless_hookspecs import Reply, ToolCall

KEY = 'sk-dummy-"quoted"-0123456789'
PIECES = ["```", "````", "~~~", "\n", "\n\n", "# h", "<img src=x>", "![a](b)", "    ", "`", "é"]


async def test_text_stays_text_in_markdown(kit):
    chance = random.Random(5)
    texts = ["a" + "".join(chance.choices(PIECES, k=12)) + "z" for _ in range(40)]
    for prompt, reply in zip(texts[::2], texts[1::2], strict=True):
        kit.model.says(reply)
        await kit.ask(prompt)
    title = "<b>_x_ *y* [a](b) `c` &amp; snake_case #"
    (await kit.session()).title = title
    tokens = MarkdownIt().parse(await kit.command("/export -"))
    assert [token.content for token in tokens if token.type == "fence"] == [f"{t}\n" for t in texts]
    assert [(child.type, child.content) for child in tokens[1].children] == [("text", title)]


@pytest.mark.parametrize("name", ["a.md", "a.JSON", "a.jsonl", "a.atif.json"])
async def test_no_key_is_exported_and_notes_only_with_the_log(kit, monkeypatch, name):
    kit.settings |= {"connections.own.provider": "scripted", "connections.own.api_key_env": "K"}
    (await kit.session()).post("a private note")
    kit.model.then(Reply(calls=(ToolCall("1", "absent", {"token": KEY}),))).says("Half: \ud83d")
    await kit.ask(f"Use {KEY}")
    monkeypatch.setenv("K", KEY)
    await kit.restart()
    await kit.command(f"/export {name}")
    text = (kit.project / name).read_text()
    assert "0123456789" not in text
    assert "Use [masked:K]" in text
    assert ("a private note" in text) == (name in ("a.jsonl", "a.atif.json"))
    if name == "a.JSON":
        assert json.loads(text)["messages"][-1]["text"] == "Half: \ud83d"


async def test_a_key_that_the_title_or_preview_would_cut_is_masked_whole(kit, monkeypatch):
    monkeypatch.setenv("K", KEY)
    kit.settings |= {"connections.own.provider": "scripted", "connections.own.api_key_env": "K"}
    kit.model.says(f"{'x' * 385} {KEY}")
    await kit.ask(f"{'x' * 45} {KEY}")
    for line in "/export - --format json", "/export -", "/session search xxx --json":
        assert "sk-dummy" not in await kit.command(line)


async def test_a_stored_key_is_masked_with_no_session_open(kit, store):
    await store("my key is sk-stored-0123456789")
    stored = kit.run("auth", "set", "openai", input="sk-stored-0123456789\n")
    assert stored.returncode == 0, stored.stderr
    assert "my key is [masked:openai key]" in kit.run("session", "export", "latest").stdout


async def test_a_file_is_replaced_only_when_the_user_says_so(kit, refused):
    kit.model.says("Hello.")
    await kit.ask("Hi")
    path = kit.write("notes.md", "mine")
    assert "was kept" in await refused("/export notes.md")
    assert path.read_text() == "mine"
    kit.answer("yes")
    await kit.command("/export notes.md")
    assert "Hello." in path.read_text()
    assert "cannot be written" in await refused("/export .")
    await kit.command("/export")
    assert (kit.project / f"session-{(await kit.session()).id[:8]}.md").exists()


async def test_a_trajectory_holds_the_branch_its_children_and_all_that_was_spent(kit):
    await eventful_session(kit)
    await kit.command("/export out/a.ATIF.json")
    made = json.loads((kit.project / "out/a.ATIF.json").read_text())
    steps = made["steps"]
    assert "".join(step["source"][0] for step in steps) == "uaasasuaa"
    prompt, calls, cut, note, rest, compaction, _, killed, _ = steps
    (child,) = made["subagent_trajectories"]
    answered, malformed = calls["observation"]["results"]
    assert answered["subagent_trajectory_ref"] == [{"trajectory_id": child["trajectory_id"]}]
    assert [step["message"] for step in child["steps"]] == ["Count.", "Three."]
    assert malformed["extra"]["is_error"] and calls["tool_calls"][1]["extra"] == {"malformed": "{"}
    _, picture, other = prompt["message"]
    assert (kit.project / "out" / picture["source"]["path"]).read_bytes().startswith(b"\x89PNG")
    assert (answered["content"][1], other["type"]) == (picture, "text")
    assert (cut["extra"], rest["message"]) == ({"stop": "length"}, "three ?")
    assert "cut off" in note["message"]
    assert compaction["observation"]["results"] == [{"content": "It was three."}]
    assert "No result" in killed["observation"]["results"][0]["content"]
    totals = made["final_metrics"]
    assert (totals["total_prompt_tokens"], totals["total_cost_usd"]) == (70, 1.75)


async def test_a_forks_trajectory_marks_what_was_copied(kit, refused):
    assert "no messages" in await refused("/export - --format atif")
    kit.model.says("One.").says("Two.")
    await kit.ask("A")
    fork = await (await kit.session()).fork()
    await fork.prompt("B")
    steps = json.loads(await kit.command(f"/session export {fork.id} -o - --format atif"))["steps"]
    marks = [("is_copied_context" in step, "metrics" in step) for step in steps]
    assert marks == [(True, False), (True, False), (False, False), (False, True)]
