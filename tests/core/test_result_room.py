import asyncio
import re
from pathlib import Path

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import ModelInfo, Session, tool


@tool(effects=[], concurrent=True)
def fill(session: Session) -> str:
    return "x" * session.result_room


@tool(effects=[])
def flood(word: str, times: int) -> str:
    return "".join(f"{word} {number}\n" for number in range(times))


def with_window(kit, window):
    kit.add(plugin("filling", tools=[fill, flood]))
    kit.model.info = ModelInfo(context_window=window)


@pytest.mark.parametrize(
    ("window", "room"), [(1000, 600), (32_768, 12_288), (1_000_000, 60_000), (None, 60_000)]
)
async def test_the_room_follows_the_window(kit, window, room):
    with_window(kit, window)
    assert (await kit.call("fill")).text == "x" * room


async def test_the_calls_of_one_reply_share_a_quarter_of_the_window(kit):
    with_window(kit, 32_768)
    kit.model.calls_together(*[("fill", {})] * 6).says("Done.")
    await kit.ask()
    assert [result.text for result in kit.results] == ["x" * 4096] * 6


async def test_what_a_small_result_leaves_goes_to_the_next(kit):
    with_window(kit, 32_768)
    small = ("flood", {"word": "a", "times": 1})
    kit.model.calls_together(*[small] * 5, ("fill", {})).says("Done.")
    await kit.ask()
    assert len(kit.results[-1].text) == 12_288


@pytest.mark.parametrize("word", ["line", "日本語"])
async def test_a_result_that_ignores_the_room_is_cut_and_kept_whole_in_a_file(kit, word):
    with_window(kit, 32_768)
    text = (await kit.call("flood", word=word, times=9000)).text
    assert 15_000 < len(text.encode()) < 16_100
    start, count, line, path, end = re.split(
        r"\n\[(\d+) characters left out. They start in line (\d+) of (.*)]\n", text
    )
    whole = Path(path).read_text()
    assert whole == flood.run(word, 9000)
    assert whole.startswith(start)
    assert whole.endswith(end)
    assert len(start) + int(count) + len(end) == len(whole)
    assert int(line) == start.count("\n") + 1


async def test_a_turn_that_a_call_started_has_its_own_shares(kit):
    @tool(effects=[])
    async def later(session: Session) -> None:
        turns.append(asyncio.create_task(session.prompt("Again.")))

    turns = []
    kit.add(plugin(tools=[later]))
    with_window(kit, 32_768)
    kit.model.calls("later").says("Done.").calls_together(*[("fill", {})] * 6).says("Done.")
    await kit.ask()
    await turns[0]
    assert kit.results[-1].text == "x" * 4096
