import random

import pytest

import harmless_team as team
from harmless_dashboard.library import Library
from harmless_dashboard.panels import share
from harmless_dashboard.views import find_view
from harmless_hookspecs import ConfigError, hookimpl
from harmless_team.specs import load_spec


@pytest.fixture(autouse=True)
def quick(kit, monkeypatch):
    kit.enable("dashboard")
    monkeypatch.setattr("harmless_dashboard.views.POLL_SECONDS", 0.05)


@pytest.fixture
def rigs(kit):
    kit.enable("team")
    return team.Store(kit.home)


class Builds:
    name, empty = "builds", "Nothing has been built."
    rows = ({"cells": ["[red]41", "passed\x1b[2J"]},)

    def subjects(self):
        return ["main", "next"]

    def panels(self, subject):
        return [{"title": f"[b]On {subject}", "rows": self.rows}]

    @hookimpl(optionalhook=True)
    def register_dashboard_views(self):
        return [self]


async def test_a_plugins_view_is_text_and_its_bug_is_survived(kit, view, rigs):
    kit.add(builds := Builds())
    async with view() as viewer:
        await viewer.sees("v builds")
        await viewer.press("v")
        await viewer.sees("[red]41  passed\\x1b[2J")
        await viewer.press("]")
        await viewer.sees("[b]On next")
        builds.rows = [{"cells": []}]
        await viewer.sees("The view builds failed")
        await viewer.press("tab", "enter", "v")
        await viewer.sees("There are no rigs")
        await viewer.press("q")
        await viewer.sees("no sessions yet")
    library = Library([kit.harness])
    views, subject = await find_view(library, "builds:next")
    assert (views[0], subject) == (builds, "next")
    for reference, says in [("build", "builds, fleet"), ("builds:man", "Did you mean 'main'")]:
        with pytest.raises(ConfigError, match=says):
            await find_view(library, reference)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_the_fleet_is_live_and_writes_nothing(kit, view, rigs, store, size):
    rigs.create(load_spec("starter"))
    summary = await store("the builder's prompt")
    await kit.command(f"/team occupy dev-build@starter {summary.id}")
    for number in range(60):
        rigs.change("starter", team.say_in_room, "plan", "dev-build@starter", f"line {number}.")
    async with view(size=size) as viewer:
        await viewer.press("v")
        await viewer.sees("line 59.")
        await viewer.sees("dev-build  delegates_to  dev-review")
        await viewer.sees("dev-build   harmless  live")
        for body in ("Other work", "Migrate"):
            rigs.change("starter", team.open_row, "dev.build", body)
        rigs.change("starter", team.claim_row, "2")
        rigs.change("starter", team.park_row, "2", "answer", "Drop it? " * 30 + "Really?", "log")
        rigs.change("starter", team.say_in_room, "plan", "dev-review@starter", "the newest")
        stamp = rigs.stamp("starter")
        await viewer.sees("the newest")
        await viewer.sees("Board: 1 waiting, 1 open")
        await viewer.sees("Other work")
        assert viewer.text.index("Drop it?") < viewer.text.index("Other work")
        await viewer.press("tab", "tab", "enter")
        await viewer.sees("Really?")
        await viewer.press("q", "shift+tab", "shift+tab", "t")
        await viewer.sees("Reply to the builder's prompt")
        await viewer.press("q")
        assert rigs.stamp("starter") == stamp
        sound = rigs.path("starter").read_bytes()
        rigs.path("starter").write_text("{")
        await viewer.sees("Mend")
        rigs.path("starter").write_bytes(sound)
        await viewer.sees("the newest")


async def test_what_arrives_at_the_top_is_seen(kit, view):
    kit.add(builds := Builds())
    builds.rows = [{"cells": [f"old {n}"]} for n in range(50)]
    async with view() as viewer:
        await viewer.press("v")
        await viewer.sees("old 0")
        builds.rows = [{"cells": [f"new {n}"]} for n in range(50)] + builds.rows
        await viewer.sees("new 0")


def test_panels_share_all_the_room_fairly():
    chance = random.Random(2)
    for _ in range(300):
        wishes = [chance.randint(2, 40) for _ in range(chance.randint(1, 6))]
        room = chance.randint(2 * len(wishes), 80)
        shares = share(room, wishes)
        assert sum(shares) == room
        assert all(s >= min(w, room // len(wishes)) for s, w in zip(shares, wishes, strict=True))
