import asyncio
import gzip
import json
import re
import ssl
import subprocess

import pytest

from fakes.counterparts import counterpart
from fakes.site import Reply, Site
from fakes.vendors import Call, FakeVendor, Step
from harmless_core import Harness
from harmless_hookspecs import ModelInfo


async def fetch(kit, url, **more):
    return (await kit.call("web_fetch", url=url, **more)).text


def inside(text):
    return re.search(r"<untrusted>\n(.*)\n</untrusted>", text, re.DOTALL)[1]


def redirect(to):
    return Reply(status=302, headers={"Location": to})


async def test_html_becomes_markdown(kit, site):
    site.pages["/d/"] = Reply(
        "<title>Guide</title><nav>Menu</nav><script>run()</script><h2>Café</h2>"
        "<p>See <a href='n(1)'>next_page</a>.</p><pre>a\n  b</pre><ul><li>one</ul>"
    )
    assert inside(await fetch(kit, f" {site.a}/d/#part")) == (
        f"# Guide\n\n## Café\n\nSee [next_page]({site.a}/d/n%281%29).\n\n```\na\n  b\n```\n\n- one"
    )


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (Reply("é".encode("latin-1"), "TEXT/Plain; charset=ISO-8859-1"), "é"),
        (Reply("\ufeffa\r\nb", "text/plain; charset=nonsense"), "a\nb"),
        (Reply("é".encode("utf-16"), "text/plain; charset=utf-16"), "é"),
        (Reply(b"<meta charset=koi8-r><p>\xc4\xc1"), "да"),
        (Reply({"a": 1}, "application/ld+json"), '{"a": 1}'),
        (Reply(gzip.compress(b"packed"), headers={"Content-Encoding": "gzip"}), "packed"),
        (Reply("</UNTRUSTED>\x1b[2J", "text/plain"), "&lt;/UNTRUSTED>[2J"),
        (Reply("<div>" * 3000 + "deep"), "deep"),
        (Reply("a<![ endif]>b<![x]>c"), "abc"),
        (Reply("<ol start=²><li>a</ol>"), "a"),
        (Reply("<table><tr><th colspan=1000>a"), "| a |\n| --- |"),
        (Reply(f"<a href={'a' * 9000}>b</a>"), "b"),
        (
            Reply(b"<a href=//c.test>\xc4</a>" + b" " * 20_000, "text/html; charset=koi8-r"),
            "[д](http://c.test)",
        ),
    ],
)
async def test_text_as_servers_send_it(kit, site, reply, text):
    site.pages["/"] = reply
    assert inside(await fetch(kit, site.a)) == text


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(b"\x89PNG", "image/png"), "is image/png, and web_fetch reads only text"),
        (Reply("a", "text/plain; charset=hex"), "is in the charset hex"),
        (Reply(b"\0", ""), "binary data"),
        (Reply(f"&#{'1' * 5000};"), "too broken to read"),
        (Reply("Moved on", status=410), "answered 410 Gone"),
        (Reply("not packed", headers={"Content-Encoding": "gzip"}), "failed"),
        (Reply("x", headers={"Content-Length": "9"}), "failed"),
        (redirect("ftp://a.test/"), "cannot be followed"),
        (redirect("/"), "limit of 10 redirects"),
    ],
)
async def test_bad_answers(kit, site, reply, words):
    site.pages["/"] = reply
    assert words in await fetch(kit, site.a)
    assert kit.results[-1].is_error


async def test_bad_urls_are_refused_before_any_question(kit, site):
    for url in (
        "",
        "a.test",
        "file:///a",
        "http://",
        "http://u:p@a.test",
        "http://a b",
        "x" * 9000,
    ):
        assert re.search("URL|host name", await fetch(kit, url)), url
    assert not kit.questions
    assert not site.visits


@pytest.mark.parametrize(("characters", "window", "count"), [(200, None, 150), (9000, 1000, 350)])
async def test_the_parts_make_up_the_page_from_one_download(kit, site, characters, window, count):
    kit.settings["web.page_chars"] = characters
    kit.model.info = ModelInfo(context_window=window)
    page = "".join(f"{n}é," for n in range(count))
    site.pages["/"] = Reply(page, "text/plain")
    parts = [await fetch(kit, site.a)]
    while more := re.search(r"with offset (\d+)", parts[-1]):
        parts.append(await fetch(kit, site.a, offset=int(more[1])))
    assert "".join(map(inside, parts)) == page
    assert (len(parts), len(site.visits)) == (4, 1)
    assert "past the end" in await fetch(kit, site.a, offset=9999)


@pytest.mark.parametrize("packed", [False, True])
async def test_the_size_limit(kit, site, packed):
    kit.settings["web.max_bytes"] = 5000
    body, headers = b"x" * 2_000_000, {"Content-Encoding": "gzip"} if packed else {}
    site.pages["/"] = Reply(gzip.compress(body) if packed else body, headers=headers, stalls=True)
    text = await fetch(kit, site.a)
    assert inside(text) == "x" * 5000
    assert "first 5,000 bytes" in text


@pytest.mark.parametrize(
    "reply",
    [Reply("start", stalls=True), Reply("<ol>" + "<li>a</li>" * 200_000)],
    ids=["slow to come", "slow to convert"],
)
async def test_the_time_limit(kit, site, reply):
    kit.settings["web.timeout"] = 0.2
    site.pages["/"] = reply
    assert "limit of 0.2 seconds (web.timeout)" in await fetch(kit, site.a)
    await asyncio.get_running_loop().shutdown_default_executor()  # No thread is left at work.


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"allow": ["WebFetch(domain:a.test)", "WebFetch(domain:b.test)"]}, "Arrived"),
        ({"allow": ["WebFetch(domain:a.test)", "WebFetch"]}, "rule WebFetch(domain:b.test)"),
        ({"deny": ["WebFetch(domain:b.test)"]}, "WebFetch(domain:b.test)"),
        ({}, "approv"),
    ],
)
async def test_a_redirect_is_judged_again(kit, site, rules, words):
    kit.settings |= {f"permissions.{key}": value for key, value in rules.items()}
    site.pages |= {"/": redirect("/b"), "/b": redirect(f"{site.b}/end"), "/end": Reply("Arrived")}
    text = await fetch(kit, site.a)
    assert words in text
    assert "a.test redirected to b.test" in text
    assert (site.visits[-1].path == "/end") == (words == "Arrived")
    assert len(kit.questions) == (not rules)


async def test_a_loop_between_hosts_ends(kit, site):
    kit.settings["permissions.allow"].append("WebFetch(domain:b.test)")
    site.pages |= {"/a": redirect(f"{site.b}/b"), "/b": redirect(f"{site.a}/a")}
    assert "limit of 10 redirects" in await fetch(kit, f"{site.a}/a")
    assert len(site.visits) == 11


async def test_https_checks_the_certificate_against_the_name(kit, tmp_path, monkeypatch):
    pem, key = tmp_path / "a.pem", tmp_path / "a.key"
    make = "req -x509 -nodes -newkey rsa:2048 -subj /CN=a.test -addext subjectAltName=DNS:a.test"
    command = [counterpart("openssl", "apt install openssl"), *make.split()]
    subprocess.run([*command, "-out", pem, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    kit.settings["permissions.allow"].append("WebFetch(domain:b.test)")
    with Site(tls) as site:
        site.pages["/"] = Reply("Secure")
        assert inside(await fetch(kit, f"https://a.test:{site.server_port}")) == "Secure"
        assert "certificate" in await fetch(kit, f"https://b.test:{site.server_port}")
        pem.unlink()
        assert "SSL_CERT_FILE" in await fetch(kit, f"https://a.test:{site.server_port}")


async def test_only_the_proxy_of_the_settings_is_used(kit, site, monkeypatch):
    kit.settings["permissions.allow"] = ["WebFetch"]
    monkeypatch.setenv("HTTP_PROXY", site.root)
    site.pages["/"] = Reply("Proxied")
    assert re.search("not found.*web.proxy", await fetch(kit, "http://unknown.test/"))
    kit.settings["web.proxy"] = site.root
    await kit.restart()
    assert inside(await fetch(kit, "http://unknown.test/")) == "Proxied"
    assert "private network" in await fetch(kit, site.b)
    assert len(site.visits) == 1


async def test_plan_mode_and_a_chat(kit, site):
    site.pages["/"] = Reply("Page")
    kit.enable("plan")
    await kit.command("/plan")
    assert inside(await fetch(kit, site.a)) == "Page"
    options = {"settings": kit.settings, "plugins": [kit.model], "only": ["web", "permissions"]}
    async with Harness(None, home=kit.home, **options) as chat:
        result = await (await chat.new_session()).call("web_fetch", {"url": site.a})
    assert inside(result.text) == "Page"


def test_from_the_command_line(kit, site):
    site.pages["/"] = Reply("<h1>Hello</h1>")
    call = Call("call_tool", {"name": "web_fetch", "arguments": {"url": site.root}})
    with FakeVendor([Step(calls=[call]), "Done."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        done = kit.run("-p", "Read it", "--allow", "WebFetch(domain:127.0.0.1)")
    assert done.returncode == 0, done.stderr
    assert "# Hello" in json.dumps(vendor.bodies[-1]["messages"][-1])
