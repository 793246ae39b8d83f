"""A crew says when nobody will take a row, and the step that it gives works."""

import re

import pytest

from harmless_hookspecs import ProviderError
from harmless_team import occupy, open_row, say_in_room
from harmless_team.seats import add_seat, remove_seat

CLAIM, CLOSE = ("row_claim", {"row": 1}), ("row_close", {"row": 1})
PARK = ("row_park", {"row": 1, "wake": "the release"})


@pytest.mark.parametrize(
    ("first", "change", "said", "then"),
    [
        ([], None, "open, and dev-build is idle and has not claimed it", [CLAIM, CLOSE]),
        ([CLAIM], None, "held, and dev-build is idle and has not finished it", [CLOSE]),
        ([CLAIM, PARK], None, "parked, and waits for: the release", [CLOSE]),
        ([], remove_seat, "open, and its seat dev-build is gone", [CLAIM, CLOSE]),
        ([], "adopt", "open, and the crew does not run what sits in dev-build", [CLAIM, CLOSE]),
    ],
)
async def test_it_is_said_once_and_the_step_works(crew, kit, first, change, said, then):
    crew.change(open_row, "dev.build", "Greet")
    if change == "adopt":
        crew.change(occupy, "dev.build", str(kit.project), "claude")
    elif change:
        crew.change(change, "dev.build")
    crew.script("build", *first)
    await crew.up()
    await crew.until(lambda: said in crew.folder.log.read_text())
    (row,) = crew.status.stranded
    assert str(row) in str(crew.status)
    crew.script("build", *then)
    await kit.command("/" + re.search("`harmless (.*)`", row.next_step)[1])
    await crew.until(lambda: crew.status.rows == {"closed": 1})
    assert crew.folder.log.read_text().count(said) == 1
    assert not crew.status.stranded


@pytest.mark.parametrize(
    ("steps", "code", "said"),
    [
        ([], 1, "with 1 row left undone"),
        ([ProviderError("The key is wrong.")], 1, "dev-build has failed"),
        ([CLAIM, PARK], 0, "team row resolve"),
    ],
)
async def test_work_left_undone_shows_in_the_exit_code(crew, steps, code, said):
    crew.change(open_row, "dev.build", "Greet")
    crew.script("build", *steps)
    assert await crew.run() == code
    assert said in crew.folder.log.read_text()


async def test_nothing_is_said_of_rows_that_get_done(crew):
    crew.change(open_row, "dev.build", "Greet")
    crew.script("build", CLAIM, ("row_hand", {"row": 1, "seat": "dev.review"}))
    crew.script("review", ("row_claim", {"row": 2}), ("row_close", {"row": 2}))
    assert await crew.run() == 0
    assert "crew: Row" not in crew.folder.log.read_text().replace("the crew: row", "")


async def test_a_call_in_the_room_wakes_no_seat_whose_name_only_starts_so(crew):
    crew.change(add_seat, "dev.build-docs", "writer")
    crew.change(say_in_room, "crew", "ada", "@dev.build-docs: hello")
    await crew.run()
    (request,) = crew.kit.model.requests
    assert "You are dev-build-docs@starter" in request.system
