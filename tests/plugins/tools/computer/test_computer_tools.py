import asyncio
import os
import random
import shutil
import signal
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from harmless_computer import host_of
from harmless_computer.actions import key_symbols
from harmless_computer.screen import Frame
from harmless_hookspecs import ToolError

SHIFT, CONTROL = 1, 4
ACTIONS = {
    "computer_click": {"x": 1, "y": 1},
    "computer_type": {"text": "a"},
    "computer_key": {"key": "a"},
    "browser_open": {"url": "https://example.invalid/"},
}


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("computer", "permissions", "plan")
    kit.settings["permissions.mode"] = "always-approve"


@pytest.fixture
def browser(kit, monkeypatch):
    """The file in which a stand-in browser writes its arguments."""
    log = kit.home / "opened"
    script = f'#!/bin/sh\nprintf "%s\\n" "$@" > {log}.part; mv {log}.part {log}\n'
    program = kit.write(kit.home / "browser", script)
    program.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(program))
    return log


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_click_lands_on_what_the_scaled_screenshot_shows(kit, window):
    await kit.call("computer_click", x=2500, y=7, button="right")
    assert window() == ["click", 2500, 7, 3]

    shot = await kit.call("computer_screenshot")
    assert "1280x720, scaled from 2560x1440" in shot.text
    data, saved = b64decode(shot.images[0].data), Path(shot.details["path"])
    assert saved.read_bytes() == data
    assert saved.is_relative_to(kit.home) and saved.stat().st_mode & 0o077 == 0
    green = Image.open(BytesIO(data)).getchannel("G")
    left, top, right, bottom = green.point(lambda value: 255 * (value < 99)).getbbox()

    await kit.restart()
    assert "off the screen" in (await kit.call("computer_click", x=1280, y=0)).text
    await kit.call("computer_click", x=(left + right) // 2, y=(top + bottom) // 2)
    assert window() == ["click", 2007, 1207, 1]
    await kit.call("computer_click", x=1279, y=719, button="middle")
    assert window() == ["click", 2559, 1439, 2]
    assert list(kit.project.iterdir()) == []


async def test_the_window_gets_the_text_and_the_keys(kit, window):
    result = await kit.call("computer_type", text="-$A\r\n" + "ab" * 22)
    assert result.text == "Typed 48 characters."
    assert [window()[1] for _ in range(48)] == ["minus", "dollar", "A", "Return", *"ab" * 22]
    for bad in ("a" * 5001, "a\x1b", ""):
        assert (await kit.call("computer_type", text=bad)).is_error
    for key, symbol, state in [
        ("Enter", "Return", 0),
        ("Ctrl+S", "s", CONTROL),
        ("ctrl++", "plus", CONTROL | SHIFT),
        ("shift-page down", "Next", SHIFT),
        ("7", "7", 0),
    ]:
        await kit.call("computer_key", key=key)
        assert window() == ["key", symbol, state]


async def test_an_abort_stops_the_typing(kit, window):
    kit.model.calls("computer_type", text="a" * 5000)
    turn = asyncio.create_task(kit.ask())
    await asyncio.to_thread(window)
    (await kit.session()).abort()
    assert (await turn).outcome == "aborted"
    await kit.call("computer_key", key="F5")
    assert len(list(iter(lambda: window()[1], "F5"))) < 2500


@pytest.mark.parametrize("key", ["", "exec", "hello", "ctrl+", "a+b", "a b", "--help", "\0"])
def test_an_unknown_key_is_refused_before_any_is_pressed(key):
    with pytest.raises(ToolError, match=r"no key|not a modifier"):
        key_symbols(key)


def test_a_point_maps_into_the_area_that_its_pixel_shows():
    chance = random.Random(7)
    for _ in range(2000):
        shown = chance.randint(1, 2000)
        screen, x = chance.randint(shown, 8000), chance.choice([shown - 1, chance.randrange(shown)])
        found, _ = Frame((screen, 1), (shown, 1)).on_screen(x, 0)
        assert found < screen and x * screen // shown <= found < (x + 1) * screen / shown


async def test_a_click_is_refused_after_the_screen_changed_size(kit, start_display):
    start_display("640x480")
    assert (await kit.call("computer_screenshot")).text.startswith("Screenshot, 640x480. Saved")
    start_display("800x600")
    assert "size has changed" in (await kit.call("computer_click", x=1, y=1)).text


async def test_a_display_that_hangs_or_lacks_xdotool_is_reported(kit, start_display, monkeypatch):
    server = start_display("640x480")
    kit.settings["computer.timeout"] = 0.3
    server.send_signal(signal.SIGSTOP)
    try:
        assert "(computer.timeout)" in (await kit.call("computer_screenshot")).text
        assert "(computer.timeout)" in (await kit.call("computer_key", key="a")).text
    finally:
        server.send_signal(signal.SIGCONT)
    monkeypatch.setenv("PATH", str(kit.project))
    assert "xdotool is not on PATH" in (await kit.call("computer_key", key="a")).text


async def test_accepting_edits_still_asks_about_each(kit, start_display, browser):
    start_display("640x480")
    kit.settings["permissions.mode"] = "accept-edits"
    for name, arguments in [*ACTIONS.items(), ("computer_screenshot", {})]:
        assert (await kit.call(name, **arguments)).is_error
    assert len(kit.questions) == 5 and not browser.exists()


async def test_plan_mode_allows_only_the_screenshot(kit, start_display, browser):
    start_display("640x480")
    await kit.command("/plan")
    for name, arguments in ACTIONS.items():
        result = await kit.call(name, **arguments)
        assert result.is_error and "plan mode" in result.text.lower()
    assert (await kit.call("computer_screenshot")).images and not browser.exists()


async def test_they_work_in_a_chat(kit, window):
    async with await kit.harness.reopen(None) as chat:
        session = await chat.new_session()
        assert (await session.call("computer_screenshot", {})).images
        await session.call("computer_key", {"key": "Esc"})
    assert window() == ["key", "Escape", 0]


async def test_the_browser_gets_the_url_as_one_word(kit, browser):
    assert not [name for name in await (await kit.session()).tools() if "computer" in name]
    url = "https://example.invalid/a?b=$(id)&c='d';%s"
    assert not (await kit.call("browser_open", url=url)).is_error
    await until(browser.exists)
    assert browser.read_text() == f"{url}\n"


async def test_a_denied_host_is_not_opened(kit, browser):
    kit.settings["permissions.deny"] = ["WebFetch(domain:example.invalid)"]
    result = await kit.call("browser_open", url="https://EXAMPLE.invalid./")
    assert result.is_error and "WebFetch" in result.text and not browser.exists()


@pytest.mark.skipif(os.uname().sysname == "Darwin", reason="The real browser would be next.")
async def test_a_browser_that_fails_is_reported(kit, monkeypatch):
    monkeypatch.setenv("BROWSER", shutil.which("false"))
    monkeypatch.setattr("harmless_computer._PATIENCE", 60)
    result = await kit.call("browser_open", url="https://example.invalid/")
    assert "No browser could be started" in result.text


@pytest.mark.parametrize(
    "url",
    [
        *("file:///a", "javascript:1", "--new", "a.invalid", "http://", "http://[", "http://a\n"),
        *("http://a\\b/", "http://a@b/", "http://%61/", "http://a/" + "b" * 8000),
    ],
    ids=lambda url: url[:20],
)
def test_only_plain_web_urls_are_opened(url):
    with pytest.raises(ToolError, match="URL"):
        host_of(url)
