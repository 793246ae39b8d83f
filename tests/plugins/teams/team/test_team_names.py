from itertools import product

import pytest

from harmless_crew.briefing import worktree_name

from .team_desk import Desk

LINES = (
    "snapshot save starter {}",
    "workflow add starter {} --step dev.build Go",
    "room say starter {} ada Hello",
    "pace start dev.build {}",
    "service add starter {} /",
    "/profile add {} claude KEY",
    "/person add starter {} ops",
    "/machine add {} {folder}",
    "/scope mission {} Why",
    "/scope slice m {} Why Item",
    "/scope proof m s {} Seen",
)


@pytest.fixture
async def desk(kit):
    desk = await Desk.open(kit, "people", "machines", "scope")
    for line in ("project Why", "mission m Why", "slice m s Why Item"):
        await kit.command(f"/scope {line}")
    return desk


@pytest.mark.parametrize("name", ["sign-in", "apple_pay", "V1.2", "José", "हिन्दी"])
async def test_ordinary_names_are_taken(desk, tmp_path, name):
    for line in LINES:
        await desk.text(line.format(name, folder=tmp_path))
    assert desk.rig.workflows[0].name == name
    await desk.text(f"snapshot restore starter {name}")
    assert name in await desk.text("/scope progress")


@pytest.mark.parametrize("name", ["..", ".x", "a/b", "a/../b", "'a\\b'", "'a b'", "'a\x1b'", "~"])
async def test_no_name_is_a_path(desk, tmp_path, name):
    for line in LINES:
        await desk.refuses(line.format(name, folder=tmp_path), "cannot name a")


async def test_pods_and_seats_may_have_hyphens(desk):
    for seat in ("front-end.code-review", "front-end-qa_2", "ops-on-call"):
        await desk.text(f"add-seat {seat}@my_rig checker")
    pods = desk.store.read("my_rig").pods
    assert {pod.name: [seat.name for seat in pod.seats] for pod in pods} == {
        "front-end": ["code-review", "qa_2"],
        "ops": ["on-call"],
    }
    assert (await desk.json("row open front-end-code-review Go"))["id"] == "1"
    await desk.refuses("add-seat front.end-qa_2@my_rig checker", "already a seat")


async def test_a_person_cannot_have_a_seats_address(desk):
    await desk.text("add-seat dev-ops@slack checker")
    await desk.refuses("/person add slack dev-ops ops", "a seat's address")


async def test_a_name_is_the_same_however_its_accents_are_encoded(desk, tmp_path):
    for line in LINES:
        await desk.text(line.format("cafe\u0301", folder=tmp_path))
    assert desk.rig.workflows[0].name == desk.rig.room[0].topic == "caf\xe9"
    for name in ("cafe\u0301", "caf\xe9"):
        await desk.text(f"snapshot check starter {name}")
        await desk.text(f"pace add starter {name} Piece")
        await desk.text(f"/scope slice {name} s{len(name)} Why Item")


async def test_a_new_name_may_not_differ_only_in_case(desk, tmp_path):
    lines = [line for line in LINES if not line.startswith("room")]
    for line in (*lines, "add-seat dev.{}@starter checker", "add-seat dev.build@{} checker"):
        await desk.text(line.format("sign-in", folder=tmp_path))
        await desk.refuses(line.format("Sign-In", folder=tmp_path), "differs only in case")


def test_no_two_seats_share_a_worktree():
    words = ("a", "b", "a-b", "b-a", "a_b")
    addresses = {f"{pod}-{seat}@{rig}" for pod, seat, rig in product(words, repeat=3)}
    assert len(set(map(worktree_name, addresses))) == len(addresses)
    assert worktree_name("dev-build@shop-api") == "shop-api-dev-build"
