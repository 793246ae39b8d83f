import asyncio
import codecs
import os
import random
import re
import subprocess

import pytest

from harmless_hookspecs import ModelInfo


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read")


@pytest.mark.parametrize(
    "data",
    [
        b"\tone\n\ntwo \x0c\n",
        b"\tone\r\n\r\ntwo \x0c\r\n",
        b"\tone\r\rtwo \x0c\r",
        codecs.BOM_UTF8 + b"\tone\r\n\ntwo \x0c\n",
        "\ufeff\tone\r\n\r\ntwo \x0c\r\n".encode("utf-16-le"),
        "\ufeff\tone\n\ntwo \x0c\n".encode("utf-16-be"),
    ],
)
async def test_shows_the_same_numbered_lines_however_it_was_saved(kit, data):
    kit.write("a b [é]*.txt", data)
    assert (await kit.call("read_file", path="a b [é]*.txt")).text == "1\t\tone\n2\t\n3\ttwo \x0c\n"
    assert (await kit.call("read_file", path="a b [é]*.txt", offset=3)).text == "3\ttwo \x0c\n"


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"offset": 2, "limit": 1}, "2\tb\n\n[Lines 2-2 of 3. Continue with offset=3.]"),
        ({"offset": 0, "limit": "2"}, "1\ta\n2\tb\n\n[Lines 1-2 of 3. Continue with offset=3.]"),
        ({"offset": 2, "limit": 10**30}, "2\tb\n3\tc"),
        ({"limit": 3}, "1\ta\n2\tb\n3\tc"),
        ({"offset": 4}, "Error: offset 4 is past the end: the file's last line is 3."),
        ({"offset": -1}, "Error: offset and limit cannot be negative. The first line is offset=1."),
    ],
)
async def test_offset_and_limit(kit, arguments, text):
    kit.write("f", "a\nb\nc")
    assert (await kit.call("read_file", path="f", **arguments)).text == text


@pytest.mark.parametrize("seed", range(6))
async def test_following_the_pages_gives_the_whole_file(kit, seed):
    rng = random.Random(seed)
    width, count = rng.choice([(3, 5000), (900, 300)])
    text = "".join(f"{n}{'é' * rng.randrange(width)}\n" for n in range(count))
    saved = text.replace("\n", rng.choice(["\n", "\r\n"]))
    kit.write("f", saved.encode(rng.choice(["utf-8", "utf-16"])))
    kit.model.info = ModelInfo(context_window=(window := rng.choice([32_768, 160_000])))
    pages, offset = [], 1
    while offset:
        page = (await kit.call("read_file", path="f", offset=offset)).text
        cut = re.search(rf"\n\[Lines \d+-\d+ of {count}\. Continue with offset=(\d+)\.\]$", page)
        pages.append(page[: cut.start()] if cut else page)
        assert len(pages[-1].encode()) <= window * 3 // 8 + 1
        offset = cut and int(cut[1])
    numbered = [f"{number}\t{line}" for number, line in enumerate(text.splitlines(True), 1)]
    assert len(pages) > 1 and "".join(pages) == "".join(numbered)


async def test_several_large_reads_in_one_reply_fit_a_small_window(kit):
    kit.model.info = ModelInfo(context_window=32_768)
    kit.write("f", "a line of about forty characters, or so\n" * 5000)
    kit.model.calls_together(*[("read_file", {"path": "f"})] * 8).says("Done.")
    await kit.ask()
    assert 20_000 < sum(len(result.text) for result in kit.results) < 26_000
    assert all(result.text.endswith("Continue with offset=72.]") for result in kit.results)


async def test_an_empty_file_says_so(kit):
    kit.write("f", "")
    assert (await kit.call("read_file", path="f")).text == "[The file is empty.]"


async def test_bytes_that_are_not_utf8_are_marked(kit):
    kit.write("f", "café\n".encode("cp1252"))
    text = (await kit.call("read_file", path="f")).text
    assert text.startswith("1\tcaf\ufffd\n\n[Each \ufffd is a byte that is not UTF-8.")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("hi".encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        (b"\xff\xfea\0\0\0", "binary"),
        ("hi".encode("utf-32"), "f is UTF-32,"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
    ],
)
async def test_what_is_not_text_is_refused_by_name(kit, data, reason):
    kit.write("f", data)
    result = await kit.call("read_file", path="f")
    assert result.is_error and reason in result.text


async def test_a_pipe_is_refused_and_a_folder_is_listed(kit):
    os.mkfifo(kit.project / "pipe")
    assert "pipe, socket or device" in (await kit.call("read_file", path="pipe")).text
    assert (await kit.call("read_file", path=".")).text.endswith("folder, with:\npipe")


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
async def test_a_huge_line_is_cut_with_a_way_to_go_on(kit, codec):
    line = "0123456" * 300_000
    kit.write("a f", f"first\n{line}\nlast\n".encode(codec))
    assert (await kit.call("read_file", path="a f")).text.endswith("Continue with offset=2.]")
    shown, remark = (await kit.call("read_file", path="a f", offset=2)).text.split("\n\n")
    more = subprocess.check_output(["sh", "-c", remark.split("`")[1]], text=True)
    assert shown + more == f"2\t{line[:90_000]}"
    assert "offset=3" in remark
    assert (await kit.call("read_file", path="a f", offset=3)).text == "3\tlast\n"


async def test_a_cut_does_not_show_the_start_of_a_key(kit, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-dummy-0123456789")
    kit.write(kit.home / "config.toml", CONNECTION)
    kit.write("f", "x" * 59_990 + "sk-dummy-0123456789" + "x" * 100_000)
    assert "sk-d" not in (await kit.call("read_file", path="f")).text


CONNECTION = '[connections.other]\nprovider = "scripted"\napi_key_env = "MY_KEY"\n'


async def test_a_2_gb_file_is_read_only_in_part_and_the_loop_keeps_turning(kit):
    file = kit.write("log", "line\n" * 50_000)
    os.truncate(file, 2 * 10**9)
    session = await kit.session()
    disk, sizes, ticks = session.files.open, [], []

    async def counting_open(path):
        opened = await disk(path)
        read = opened.read
        opened.read = lambda size: (sizes.append(size), read(size))[1]
        return opened

    async def tick():
        while True:
            ticks.append(len(sizes))
            await asyncio.sleep(0)

    session.files.open = counting_open
    assert (await kit.call("read_file", path="log")).text.endswith("offset=2001.]")
    assert sum(sizes) < 200_000
    ticker = asyncio.create_task(tick())
    result = await kit.call("read_file", path="log", offset=10**9)
    ticker.cancel()
    assert result.is_error and "first 200 MB" in result.text and "tail" in result.text
    assert sum(sizes) < 210 * 10**6 and len(set(ticks)) > 100


@pytest.mark.parametrize(
    ("asked", "suggested"),
    [
        ("src/confg.py", "src/config.py"),
        ("scr/config.py", "src/config.py"),
        ("src/CONFIG.PY ", "src/config.py"),
        ("src/*onfig.py", "src/config.py"),
    ],
)
async def test_a_miss_suggests_close_names(kit, asked, suggested):
    kit.write("src/config.py", "content")
    result = await kit.call("read_file", path=asked)
    assert result.text == f"Error: {asked} does not exist. Close names: {suggested}"


async def test_reading_outside_the_workspace_needs_approval_even_through_a_link(kit):
    (kit.project / "link").symlink_to(kit.write(kit.project.parent / "outside", "private"))
    assert "needs approval" in (await kit.call("read_file", path="link")).text


async def test_a_link_to_a_name_that_is_not_utf8_can_be_read_and_resumed(kit):
    (kit.project / "link").symlink_to(kit.write(os.fsdecode(b"caf\xe9"), "text"))
    assert (await kit.call("read_file", path="link")).text == "1\ttext"
    assert (await kit.restart()).transcript[2].text == "1\ttext"


PICTURES = """\
import base64

from harmless_hookspecs import Image, ToolError, ToolResult, hookimpl


@hookimpl(optionalhook=True)
async def render_file(session, path, head):
    if path.suffix == ".pdf":
        raise ToolError("it is encrypted.")
    if head.startswith(b"GIF8"):
        with await session.files.open(path) as file:
            data = base64.b64encode(file.read()).decode()
        return ToolResult("A picture.", images=(Image("image/gif", data),))
"""


async def test_a_one_file_plugin_reads_another_format(kit):
    kit.write(kit.home / "plugins/pictures.py", PICTURES)
    kit.write("a.gif", b"GIF89a\0\0\0")
    kit.write("a.pdf", "%PDF")
    kit.write("a.txt", "plain")
    picture = await kit.call("read_file", path="a.gif")
    assert (picture.text, picture.images[0].data) == ("A picture.", "R0lGODlhAAAA")
    assert (await kit.call("read_file", path="a.pdf")).text == "Error: it is encrypted."
    assert (await kit.call("read_file", path="a.txt")).text == "1\tplain"
