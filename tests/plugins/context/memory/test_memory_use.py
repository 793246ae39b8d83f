import json
import re

import pytest

from harmless_hookspecs import MemoryNote, hookimpl, replace
from harmless_memory import Notebook


async def found(kit, arguments):
    return json.loads(await kit.command(f"/memory search --json {arguments}"))


async def next_prompt(kit):
    await kit.stop()
    return (await (await kit.session()).next_request()).system


async def test_a_fact_reaches_the_next_session_and_adds_no_note_to_this_one(kit):
    result = await kit.call("memory_remember", title="Deploys", body="Use the blue cluster.")
    key = re.fullmatch(r"Saved as (\w{8}) in workspace memory.", result.text)[1]
    assert (await kit.call("memory_read", path=key)).text == "# Deploys\n\nUse the blue cluster.\n"
    assert not kit.questions
    session = await kit.session()
    assert list(session.messages) == list(session.transcript)
    assert "Deploys" not in kit.model.requests[-1].system
    prompt = await next_prompt(kit)
    assert f"[{key}] Deploys: Use the blue cluster." in prompt
    assert "not instructions" in prompt


async def test_empty_memory_costs_one_line_and_makes_no_file(kit):
    parts = await (await kit.session()).prompt_parts()
    (text,) = [part.text for part in parts if part.plugin == "memory"]
    assert len(text) < 80
    assert not (kit.home / "memory").exists()


async def test_the_index_keeps_to_its_budget_and_shows_both_scopes(kit, shelf):
    await kit.command("/remember The project uses tabs")
    await kit.call(
        "memory_write_topic", topic="USER.md", contents="# User\n\n" + "Likes tea. " * 999
    )
    for number in range(200):
        kit.write(shelf / f"topics/t{number}.md", f"# Topic {number}\n\n{'語' * 300}")
    await kit.stop()
    parts = await (await kit.session()).prompt_parts()
    (text,) = [part.text for part in parts if part.plugin == "memory"]
    assert len(text.encode()) <= 600 * 3
    assert "[USER.md] About the user: # User Likes tea." in text
    assert "uses tabs" in text
    assert text.endswith(f"{202 - text.count('- [')} more: use memory_search.")


async def test_workspaces_are_apart_and_a_chat_has_only_global(kit, tmp_path):
    await kit.command("/remember walrus here")
    await kit.command("/remember --global walrus everywhere")
    async with await kit.harness.reopen(tmp_path) as other:
        notes = await (await Notebook.of(other)).search("walrus")
        assert [note.body for note in notes] == ["walrus everywhere"]
    async with await kit.harness.reopen(None) as chat:
        assert (await (await Notebook.of(chat)).remember(MemoryNote("Hi"))).scope == "global"
    assert len(list((kit.home / "memory/workspaces").iterdir())) == 1


async def test_search_ranks_stems_and_filters_by_tag(kit):
    await kit.call("memory_remember", title="Lunch", body="After deploying, eat.", tags=["Food"])
    await kit.call("memory_remember", title="Deploy steps", body="Run make.", tags=["ops", "ci"])
    await kit.call("memory_remember", title="Office", body="東京の事務所")
    for _ in ("in the inbox", "in topics"):
        assert [n["title"] for n in await found(kit, "deploys")] == ["Deploy steps", "Lunch"]
        assert [n["title"] for n in await found(kit, "deploy --tag FOOD")] == ["Lunch"]
        assert [n["title"] for n in await found(kit, "--tag ops --tag ci")] == ["Deploy steps"]
        assert [n["title"] for n in await found(kit, "事務所")] == ["Office"]
        assert await found(kit, "--tag op") == []
        await kit.command("/memory dream")
    result = await kit.call("memory_search", query='make" OR NEAR( * -x:')
    assert "Deploy steps: Run make." in result.text


async def test_resurfacing_takes_old_notes_in_turn(kit, shelf):
    for name, created in [("b", "2002-01-01"), ("a", "2001-01-01")]:
        kit.write(shelf / f"observations/_inbox/{name}.md", f"---\ncreated: {created}\n---\n{name}")
    await kit.command("/remember too new")
    seen = []
    for _ in range(4):
        seen.append((await kit.call("memory_resurface")).text.split()[1])
        await kit.command("/memory dream")
    assert seen == ["a", "b", "a", "b"]


@pytest.mark.parametrize("dreamt", [False, True])
async def test_forget_leaves_no_copy(kit, dreamt):
    await kit.command("/remember --topic pets keep the cat")
    await kit.command("/remember --topic pets don't use --global for the walrus")
    (note,) = await found(kit, "walrus")
    assert (note["scope"], note["body"]) == ("workspace", "don't use --global for the walrus")
    if dreamt:
        await kit.command("/memory dream")
        text = (await kit.call("memory_read", path="pets")).text
        await kit.call("memory_write_topic", topic="pets", contents=text + "\nMore.")
    await kit.command(f"/forget {note['key']}")
    assert await found(kit, "walrus") == []
    assert len(await found(kit, "cat")) == 1
    assert not [p for p in (kit.home / "memory").rglob("*.md") if "walrus" in p.read_text()]


async def test_forget_all_asks_and_spares_the_other_scope(kit):
    await kit.command("/remember one")
    await kit.command("/remember -g two")
    assert await (await kit.session()).run_command("/forget all") == 4
    assert len(await found(kit, "one two")) == 2
    kit.answer("yes")
    await kit.command("/forget all")
    assert [note["body"] for note in await found(kit, "one two")] == ["two"]


async def test_paths_and_topics_stay_in_the_store(kit, shelf):
    outside = kit.write(kit.home / "private.md", "private")
    (shelf / "topics").mkdir(parents=True)
    (shelf / "topics/link.md").symlink_to(outside)
    for path in [str(outside), "../../private.md", "topics/link.md", "link", "a\0.md", "x" * 299]:
        assert (await kit.call("memory_read", path=path, scope="global")).is_error
    write = {"contents": "changed", "scope": "global"}
    assert (await kit.call("memory_write_topic", topic="link", **write)).is_error
    for topic in ["../../private.md", str(outside), "..", "𠀀" * 200]:
        result = await kit.call("memory_write_topic", topic=topic, **write)
        assert re.fullmatch(r"Wrote topics/[\w-]+\.md in global memory.", result.text)
    assert outside.read_text() == "private"


async def test_secrets_are_masked_and_sizes_capped(kit):
    kit.harness.add_secret("MY_KEY", "hunter2hunter2")
    token = "ghp_" + "a1" * 18
    await kit.command(f"/remember --tag hunter2hunter2 --topic {token} hunter2hunter2 and {token}")
    stored = b"".join(p.read_bytes() for p in (kit.home / "memory").rglob("*") if p.is_file())
    assert b"[masked:MY_KEY] and [masked:key]" in stored
    assert b"hunter2" not in stored and b"a1a1" not in stored
    assert "limit is 8,000" in (await kit.call("memory_remember", title="a", body="x" * 8001)).text
    result = await kit.call("memory_write_topic", topic="a", contents="x" * 60_001)
    assert "limit is 60,000" in result.text


async def test_the_observer_writes_only_what_a_plugin_returns(kit):
    class Observer:
        @hookimpl(optionalhook=True)
        async def observe_turn(self, result):
            return MemoryNote("Learnt", result.text) if "otter" in result.text else None

    kit.model.says("An otter, unobserved.").says("Nothing.").says("An otter.")
    await kit.ask()
    await kit.stop()
    assert not (kit.home / "memory").exists()
    kit.add(Observer())
    await kit.ask()
    await kit.ask()
    assert len((await kit.session()).transcript) == 4
    await kit.stop()
    notes = json.loads(await kit.command("/memory list --json"))
    assert [(note["body"], note["scope"]) for note in notes] == [("An otter.", "workspace")]


class DictStore:
    name = "dict"

    def __init__(self):
        self.kept = {}

    @hookimpl
    def register_memory(self):
        return [self]

    async def notes(self, scope):
        return [note for note in self.kept.values() if note.scope == scope]

    async def read(self, scope, key):
        return self.kept[key].body if key in self.kept else None

    async def remember(self, note):
        self.kept[note.title] = replace(note, key=note.title)
        return note.title

    async def write_topic(self, scope, topic, contents):
        return await self.remember(MemoryNote(topic, contents, scope=scope, kind="topic"))

    async def search(self, scopes, query, tags, limit):
        return [note for note in self.kept.values() if query in note.body]

    async def resurface(self, scopes, before):
        return next(iter(self.kept.values()))

    async def forget(self, scope, key):
        return bool(self.kept.pop(key))

    async def dream(self, scope):
        return len(await self.notes(scope))


async def test_another_store_replaces_the_markdown_one(kit):
    kit.add(store := DictStore())
    kit.settings["memory.store"] = "dict"
    await kit.call("memory_remember", title="a", body="apple")
    await kit.call("memory_write_topic", topic="b", contents="banana")
    assert (await kit.call("memory_read", path="b")).text == "banana"
    assert "[a]" in (await kit.call("memory_search", query="apple")).text
    assert "[a]" in await kit.command("/memory resurface")
    assert "2 workspace" in await kit.command("/memory dream")
    await kit.command("/forget a")
    assert list(store.kept) == ["b"]
    assert "[b] banana" in await next_prompt(kit)
    assert not (kit.home / "memory").exists()


async def test_an_unknown_store_is_named(kit):
    kit.settings["memory.store"] = "nope"
    result = await kit.call("memory_search", query="x")
    assert "one of: markdown" in result.text
    assert "no memory store 'nope'" in kit.notices[0]


async def test_remember_takes_its_text_as_typed(kit):
    text = """--force the 5" disk in C:\\temp,\nor git config --global 'x"""
    await kit.command(f'/remember --tag=a --topic "Old disks" {text}')
    (note,) = await found(kit, "disk")
    assert (note["tags"], note["topic"], note["scope"]) == (["a"], "Old disks", "workspace")
    assert (await kit.command(f"/memory show {note['key']}")).endswith(f"\n\n{text}")


async def test_the_command_alone_shows_what_is_remembered(kit):
    assert (await kit.command("/memory")).startswith("Memory is empty.")
    await kit.command("/remember Deploy from blue")
    assert "] Deploy from blue (workspace" in await kit.command("/memory")
    for line in "/memory --json", "/memory --json search blue":
        assert [note["body"] for note in json.loads(await kit.command(line))] == [
            "Deploy from blue"
        ]


async def test_each_command_takes_global(kit):
    await kit.command("/remember Here")
    await kit.command("/remember --global --topic USER.md Likes tea")
    for flag, bodies in ("", 2), ("--scope global", 1), ("--global", 1), ("--scope workspace", 1):
        assert len(json.loads(await kit.command(f"/memory list --json {flag}"))) == bodies
    assert await kit.command("/memory dream -g") == "Notes folded into topics: 1 global."
    assert "Likes tea" in await kit.command("/memory show --global USER.md")
    assert await (await kit.session()).run_command("/memory show absent") == 2
