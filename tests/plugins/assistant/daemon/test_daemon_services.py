"""The daemon in this process, with services that the tests supply."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest

from harmless_daemon import running
from harmless_daemon.running import Daemon
from harmless_daemon.status import read_status
from harmless_hookspecs import ConfigError, HarmlessError, hookimpl
from harmless_identities import current_identity, open_identity
from harmless_tasks import find_runner, queue_task


class Offers:
    def __init__(self):
        self.once, self.each, self.heard = {"steady": self.steady}, {}, []

    @hookimpl(optionalhook=True)
    def register_services(self):
        return self.once

    @hookimpl(optionalhook=True)
    def register_identity_services(self):
        return self.each

    async def steady(self, harness, stop, say):
        self.heard.append(("began", current_identity(harness)))
        await stop.wait()
        await asyncio.sleep(0)
        self.heard.append(("ended", current_identity(harness)))


@pytest.fixture
def offers(kit, monkeypatch):
    monkeypatch.setattr(running, "FIRST_DELAY", 0.01)
    monkeypatch.setattr(running, "SECONDS_BETWEEN_LOOKS", 0.02)
    kit.enable("daemon", "identities")
    kit.add(made := Offers())
    return made


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def daemon_of(harness, *without):
    log = []
    daemon = Daemon(harness, log.append, without)
    daemon.log, daemon.task = log, asyncio.create_task(daemon.run())
    daemon.said = lambda text: any(text in line for line in log)
    try:
        yield daemon
    finally:
        daemon.interrupt()
        await daemon.task


async def use(kit, name):
    await (await open_identity(kit.harness, name)).close()


def raising(error):
    async def fail():
        raise error

    return fail


async def leave():
    pass


async def quit_program():
    sys.exit(1)


@pytest.mark.parametrize(
    ("failure", "report"),
    [
        (raising(HarmlessError("The port is taken.")), "The port is taken."),
        (raising(KeyError("bug")), "Unexpected KeyError in plugin "),
        (raising(asyncio.CancelledError()), "was cancelled"),
        (quit_program, "Unexpected SystemExit"),
        (leave, "ended without being told to"),
    ],
)
async def test_a_service_that_fails_is_reported_and_retried_alone(kit, offers, failure, report):
    tries = []

    async def flaky(harness, stop, say):
        tries.append(harness)
        await (failure() if len(tries) < 3 else stop.wait())

    offers.once["flaky"] = flaky
    async with daemon_of(kit.harness) as daemon:
        await until(lambda: len(tries) == 3)
        status = json.loads(await kit.command("/daemon status --json"))
        assert offers.heard == [("began", None)]
    found = [(each["name"], each["state"], each["failures"]) for each in status["services"]]
    assert found == [("flaky", "running", 2), ("steady", "running", 0)]
    assert daemon.said("flaky: Failed, and is tried again in 0.02 s.")
    assert daemon.said(report)
    assert (daemon.task.result(), offers.heard[-1]) == (True, ("ended", None))


async def test_a_retry_sees_mended_settings(kit, offers):
    async def picky(harness, stop, say):
        if harness.source_of("effort") != "user":
            raise ConfigError("Set the effort.")
        say("Content.")
        await stop.wait()

    offers.once["picky"] = picky
    async with daemon_of(kit.harness) as daemon:
        await until(lambda: daemon.said("Set the effort."))
        kit.write(kit.home / "config.toml", 'effort = "low"')
        await until(lambda: daemon.said("picky: Content."))


async def test_a_plugin_that_cannot_name_its_services_stops_no_other(kit, offers):
    class Broken:
        @hookimpl(optionalhook=True, tryfirst=True)
        def register_services(self):
            raise ConfigError("The token is odd.")

    kit.add(Broken())
    async with daemon_of(kit.harness) as daemon:
        await until(lambda: offers.heard)
    assert sum("The token is odd." in line for line in daemon.log) == 1


async def test_identities_are_followed_as_they_come_and_go(kit, offers):
    offers.once, offers.each = {}, {"steady": offers.steady}
    await use(kit, "personal")
    async with await open_identity(kit.harness, "personal") as personal, daemon_of(personal):
        await until(lambda: len(offers.heard) == 2)
        assert set(offers.heard) == {("began", None), ("began", "personal")}
        definition = kit.write(kit.home / "identities/work.md", "You are at work.")
        await use(kit, "work")
        await until(lambda: ("began", "work") in offers.heard)
        definition.unlink()
        await until(lambda: len(read_status(kit.harness).services) == 2)
        assert offers.heard[3:] == [("ended", "work")]
    assert not (kit.home / "identities/developer").exists()


async def test_an_identity_with_bad_settings_waits_until_they_are_mended(kit, offers):
    offers.once, offers.each = {}, {"steady": offers.steady}
    settings = kit.write(kit.home / "identities/personal/config.toml", "max_steps = -1")
    async with daemon_of(kit.harness) as daemon:
        await until(lambda: daemon.said("for the identity personal") and offers.heard)
        assert offers.heard == [("began", None)]
        settings.unlink()
        await until(lambda: ("began", "personal") in offers.heard)


async def test_a_second_daemon_is_refused_whatever_its_identity(kit, offers):
    async with daemon_of(kit.harness), await open_identity(kit.harness, "personal") as other:
        await until(lambda: offers.heard)
        with pytest.raises(HarmlessError, match=r"already running .* kill \d+"):
            await Daemon(other, print).run()
        assert read_status(other).services
    assert await (await kit.session()).run_command("/daemon status") == 1
    assert not read_status(kit.harness).running


@pytest.mark.parametrize("hurried", [False, True])
async def test_a_service_that_will_not_stop_is_cut_off(kit, offers, hurried):
    async def deaf(harness, stop, say):
        await asyncio.Event().wait()

    offers.once["deaf"] = deaf
    kit.settings["daemon.grace"] = 3600 if hurried else 0.05
    async with daemon_of(kit.harness) as daemon:
        await until(lambda: offers.heard)
        if hurried:
            daemon.interrupt()
            await until(lambda: len(offers.heard) == 2)
    assert daemon.task.result() is False
    assert daemon.said("deaf: It had not stopped")


async def test_services_can_be_left_out_and_a_slip_is_named(kit, offers):
    offers.once["server"] = offers.once["telegram"] = offers.steady
    kit.settings["daemon.without"] = ["Server"]
    async with daemon_of(kit.harness, "telegram", "stedy") as daemon:
        await until(lambda: daemon.said("Did you mean 'steady'?"))
        assert [each.name for each in read_status(kit.harness).services] == ["steady"]


async def test_the_log_holds_no_key_escape_or_forged_line(kit, offers):
    async def chatty(harness, stop, say):
        harness.add_secret("KEY", "dummy-key-123456")
        say("dummy-key-123456 \x1b[2J\nStopped.")
        await stop.wait()

    offers.once["chatty"] = chatty
    async with daemon_of(kit.harness) as daemon:
        await until(lambda: daemon.said("chatty: "))
    assert daemon.said("chatty: [masked:KEY] \\x1b[2J\n  Stopped.")


async def test_stopping_queues_a_running_task_again_and_the_next_daemon_ends_it(kit, offers):
    kit.enable("tasks", "schedule")
    kit.model.then(lambda _: asyncio.Event().wait()).says("A private result.")
    async with await open_identity(kit.harness, "personal") as personal:
        runner = await find_runner(personal)
        task = await queue_task(personal, "work", deliver="file:out")
        async with daemon_of(kit.harness) as first:
            await until(lambda: kit.model.requests)
        assert (first.task.result(), (await runner.get(task.id)).status) == (True, "queued")
        async with daemon_of(kit.harness) as second:
            await until(lambda: second.said(f"tasks (personal): Task {task.id} is done."))
    assert (kit.project / "out").read_text() == "A private result.\n"
    assert not second.said("private")
