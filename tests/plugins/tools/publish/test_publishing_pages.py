import json
import os
import random
from base64 import b64encode
from html.parser import HTMLParser

import pytest

from harmless_publish import clean_html, markdown_to_html

PNG = b"\x89PNG\r\n\x1a\npixels"


@pytest.fixture
def site(kit):
    kit.enable("publish", "permissions", "plan")
    kit.settings["permissions.mode"] = "accept-edits"
    kit.settings["publish.folder"] = "pub"
    return kit.project / "pub"


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


async def refusal(kit, **arguments):
    result = await kit.call("publish", **arguments)
    assert result.is_error, result.text
    return result.text


def test_markdown_features():
    html = markdown_to_html(
        "# Top\n[up](#top) setup.py https://example.com a[^1]\n\n- [x] done\n\n"
        "| n |\n|--:|\n| 1 |\n\n```python\ndef f(): '<b>'\n```\n\n[^1]: Note"
    )
    found = elements(html)
    assert ("h1", {"id": "doc-top"}) in found
    assert ("td", {"style": "text-align:right"}) in found
    assert ("span", {"class": "code-k"}) in found
    assert ("input", {"checked": "checked", "disabled": "", "type": "checkbox"}) in found
    links = [attributes["href"] for tag, attributes in found if tag == "a"]
    assert links == ["#doc-top", "https://example.com", "#doc-fn1", "#doc-fnref1"]


def test_html_in_markdown_stays_text():
    assert markdown_to_html("List<T> <script>x</script>") == (
        "<p>List&lt;T&gt; &lt;script&gt;x&lt;/script&gt;</p>\n"
    )


def test_no_mix_of_markup_runs_or_loads_anything():
    pieces = [
        "<script>",
        "</script>",
        "<img src=x onerror=y>",
        "<a href='java\tscript:x'>",
        "[a](javascript:x)",
        "<a href=' DATA:text/html,x'>",
        "<a href='da\tta:text/html,x'>",
        "![a](https://example.com/a)",
        "<svg onload=x>",
        "<math>",
        "<style>",
        "<table><td style='background:url(x)'>",
        "<iframe src=x>",
        "<form action=x>",
        "<base href=x>",
        "<meta http-equiv=refresh>",
        "<!--",
        "-->",
        '"',
        "'",
        "`",
        "\n\n",
        "\n```",
        "# ",
    ]
    chance = random.Random(7)
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=6))
        for tag, attributes in elements(markdown_to_html(text) + clean_html(text)):
            assert tag not in {"script", "style", "svg", "iframe", "form", "base", "meta"}, text
            assert not attributes.keys() & {"src", "onerror", "onload"}, text
            assert "url" not in attributes.get("style", ""), text
            assert attributes.get("href", "#").startswith(("#", "https:")), text


def test_from_a_shell(kit):
    kit.write("r.MD", "\ufeff---\r\nTitle: 'A </title> & {b}'\r\n---\r\nCafé\r\n")
    done = kit.run("publish", "r.MD", "--json")
    assert done.returncode == 0, done.stderr
    page = (kit.project / ".harmless/pages/r.html").read_bytes()
    assert json.loads(done.stdout)["size"] == len(page)
    assert "<h1>A &lt;/title&gt; &amp; {b}</h1>\n<p>Café</p>" in page.decode()
    assert b"default-src 'none'" in page


async def test_html_into_the_configured_folder(kit, site):
    kit.settings["publish.folder"] = "workspace/pub"
    kit.write("a.html", "<title>R &amp; D</title><script>run()</script><p onclick=run()>Hi")
    assert "Left out the file's own scripts" in await kit.command("/publish a.html")
    page = (kit.project / "workspace/pub/a.html").read_text()
    assert "<title>R &amp; D</title>" in page
    assert "<p>Hi</p>" in page
    assert "run()" not in page


async def test_a_whole_document_is_copied_and_can_be_published_again(kit, site):
    for word in ("one", "two"):
        document = f"<!-- draft -->\r\n<!DOCTYPE html><style>p{{}}</style><p>{word}"
        kit.write("a.html", document.encode())
        assert "copied" in await kit.command("/publish a.html")
        assert (site / "a.html").read_bytes().startswith(document.encode())


async def test_only_permitted_images_are_embedded(kit, site, tmp_path):
    kit.settings["permissions.deny"] = ["Read(private/**)"]
    kit.write("my chart.png", PNG)
    kit.write("private/a.png", PNG)
    kit.write("key.png", "SECRET")
    kit.write("big.png", PNG + bytes(10_000_000))
    (kit.project / "link.png").symlink_to(kit.write(tmp_path / "out.png", PNG))
    names = "my%20chart.png private/a.png key.png big.png link.png gone.png //example.com/a.png"
    kit.write("a.md", "".join(f"![]({name})" for name in names.split()))
    notes = (await kit.call("publish", path="a.md")).details["notes"]
    found = elements((site / "a.html").read_text())
    sources = [attributes.get("src") for tag, attributes in found if tag == "img"]
    assert sources == [f"data:image/png;base64,{b64encode(PNG).decode()}", *[None] * 6]
    reasons = "may not be read", "not PNG", "10 MB", "outside", "No such file", "not a local"
    for note, reason in zip(notes, reasons, strict=True):
        assert reason in note


async def test_only_its_own_page_is_replaced(kit, site):
    for text in ("one", "two"):
        kit.write("a.md", text)
        await kit.command("/publish a.md")
    kit.write("other/a.md", "three")
    assert "was not made from" in await refusal(kit, path="other/a.md")
    assert "itself" in await refusal(kit, path="pub/a.html", force=True)
    assert "<p>two</p>" in (site / "a.html").read_text()
    await kit.command("/publish other/a.md --force")
    assert "<p>three</p>" in (site / "a.html").read_text()


async def test_a_link_does_not_redirect_the_page(kit, site, tmp_path):
    kit.write("a.md", "one")
    site.symlink_to(tmp_path)
    assert "through a link" in await refusal(kit, path="a.md")
    assert not (tmp_path / "a.html").exists()


async def test_bad_sources(kit, site):
    for name, content, reason in [
        ("a.pdf", "x", "not Markdown or HTML"),
        ("empty.md", "\n", "is empty"),
        ("latin.md", b"caf\xe9", "not UTF-8"),
        ("big.md", "x" * 2_000_001, "limit of 2 MB"),
    ]:
        kit.write(name, content)
        assert reason in await refusal(kit, path=name)
    os.mkfifo(kit.project / "pipe.md")
    assert "regular file" in await refusal(kit, path="pipe.md")
    assert "No such file" in await refusal(kit, path="gone.md")
    assert not site.exists()


async def test_time_limit(kit, site):
    kit.settings["publish.timeout"] = 0.01
    kit.write("a.md", "*a* " * 100_000)
    assert "not ready in 0.01 seconds" in await refusal(kit, path="a.md")


async def test_plan_mode_and_a_chat_refuse(kit, site):
    kit.settings["plan.start"] = True
    kit.write("a.md", "one")
    assert await (await kit.session()).run_command("/publish a.md") == 1
    assert "plan mode" in kit.notices[-1]
    assert not site.exists()
    async with await kit.harness.reopen(None) as chat:
        session = await chat.new_session()
        assert "publish" not in await session.tools()
        assert await session.run_command("/publish a.md") == 2


@pytest.mark.parametrize(("depth", "lists"), [(11, 11), (20, 20), (21, 0), (200, 0)])
def test_deep_lists_lose_nothing(depth, lists):
    items = "".join(f"{'  ' * level}- item{level}\n" for level in range(depth))
    html = markdown_to_html(f"{items}\nAfter <b>\n")
    assert (html.count("<ul>"), html.count("item")) == (lists, depth)
    assert "After &lt;b&gt;" in html


@pytest.mark.parametrize(("depth", "quotes"), [(41, 41), (42, 0), (5000, 0)])
def test_deep_quotes_lose_nothing(depth, quotes):
    html = markdown_to_html(">" * depth + " inmost")
    assert html.count("<blockquote>") == quotes
    assert "inmost" in html
