"""A full disk loses nothing that a live session has accepted, and leaves nothing running."""

import os
from contextlib import contextmanager

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import Reply

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="There is no /dev/full.")


@contextmanager
def full_disk(session):
    descriptor = session.log._descriptor
    real, full = os.dup(descriptor), os.open("/dev/full", os.O_WRONLY)
    os.dup2(full, descriptor)
    try:
        yield
    finally:
        if session.log._descriptor is not None:
            os.dup2(real, descriptor)
        os.close(real)
        os.close(full)


async def test_what_was_posted_arrives_once_there_is_room(kit):
    session = await kit.session()
    with full_disk(session):
        session.post("One.", source="a friend")
        session.post("Two.", source="a friend")
        result = await kit.ask()
    assert (result.outcome, "No space left" in result.error) == ("failed", True)
    kit.model.says("Done.")
    await kit.ask("Three.")
    assert [message.text for message in session.transcript] == ["One.", "Two.", "Three.", "Done."]


async def test_a_message_that_waits_is_told_of_once(kit):
    session = await kit.session()
    for _ in range(2):
        with full_disk(session):
            session.post("One.", source="a friend")
            session.check_inbox()
        session.check_inbox()
    assert sum("was not delivered" in notice for notice in kit.notices) == 2
    assert [message.text for message in session.transcript] == ["One.", "One."]


async def test_what_the_user_typed_is_handed_back(kit):
    session = await kit.session()
    disk = full_disk(session)

    async def reply(_):
        await session.steer("Wait.")
        disk.__enter__()
        return Reply("Working.")

    kit.model.then(reply)
    result = await kit.ask()
    disk.__exit__(None, None, None)
    assert (result.outcome, result.unsent) == ("failed", ("Wait.",))


async def test_plugins_still_hear_of_the_closing(kit):
    closed = []
    kit.add(plugin(session_closing=lambda: closed.append(True)))
    session = await kit.session()
    with full_disk(session):
        session.post("One.", source="a friend")
        await session.close()
    assert closed == [True]
    assert any("No space left" in notice for notice in kit.notices)
