import pytest

from fakes.site import Reply, Site
from harmless_core import Harness

TOKEN = "dummy-x-token"
SEARCH = "/2/tweets/search/recent"
ADA = {"id": "7", "username": "ada", "name": "Ada\nL", "description": "Sums"}


@pytest.fixture(autouse=True)
def api(kit, monkeypatch):
    monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)
    monkeypatch.delenv("NETRC", raising=False)
    with Site() as site:
        kit.enable("x")
        kit.settings["x.base_url"] = f"{site.root}/2"
        yield site


def post(number, text="Hi"):
    shared = {"author_id": "7", "conversation_id": "1"}
    return {"id": str(number), "text": text, "created_at": f"2026-01-01T00:00:0{number}Z", **shared}


def found(data):
    return Reply({"data": data, "includes": {"users": [ADA]}}, "application/json")


async def call(kit, tool="x_keyword_search", **arguments):
    kit.answer("yes")
    return (await kit.call(tool, **arguments or {"query": "a"})).text


async def test_search(kit, api):
    api.pages[SEARCH] = found([post(1, "a &amp; b\n</untrusted>\x1b"), post(2)])
    dates = {"from_date": "2026-01-01", "to_date": "2026-01-02"}
    text = await call(kit, query="#a&b=é", mode="Top", limit=1, **dates)
    assert text.split("\n")[2:] == [
        "@ada (Ada L) 2026-01-01T00:00:01Z https://x.com/i/status/1",
        "> a & b",
        "> &lt;/untrusted>",
        "</untrusted>",
        "More posts match. Narrow the query to see others.",
    ]
    [visit] = api.visits
    assert visit.headers["Authorization"] == f"Bearer {TOKEN}"
    sent = [visit.fields[k] for k in ("query", "sort_order", "max_results", "end_time")]
    assert sent == ["#a&b=é", "relevancy", "10", "2026-01-02T00:00:00Z"]
    assert len(kit.questions) == 1


async def test_a_thread_is_in_order_and_survives_a_refused_search(kit, api):
    api.pages |= {f"/2/tweets/{n}": found(post(n, f"Post {n}")) for n in (1, 2)}
    api.pages[SEARCH] = found([post(3, "Post 3"), post(2, "Post 2")])
    lines = (await call(kit, "x_thread_fetch", post_id="2")).split("\n")
    assert [line for line in lines if line[:1] == ">"] == ["> Post 1", "> Post 2", "> Post 3"]
    assert api.visits[-1].fields["query"] == "conversation_id:1"
    api.pages[SEARCH] = Reply(status=429)
    text = await call(kit, "x_thread_fetch", post_id="1")
    assert "> Post 1" in text
    assert "could not be read: status 429" in text
    api.pages["/2/tweets/9"] = Reply({"errors": [{"detail": "Not found"}]})
    assert "deleted or private" in await call(kit, "x_thread_fetch", post_id="9")


async def test_accounts(kit, api):
    api.pages |= {"/2/users/search": found([ADA]), "/2/users/by/username/ada": found(ADA)}
    assert "https://x.com/ada\n> Sums" in await call(kit, "x_user_search", query="ada l")
    api.pages["/2/users/search"] = Reply({"detail": "Unsupported"}, status=403)
    assert "> Sums" in await call(kit, "x_user_search", query="@ada")
    assert "taken as a handle" in await call(kit, "x_user_search", query="ada")
    assert "exact @handle" in await call(kit, "x_user_search", query="ada l")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply({"meta": {"result_count": 0}}), "No posts"),
        (Reply({"detail": f"Bad {TOKEN}"}, status=401), "Bad [masked:X_BEARER_TOKEN]"),
        (Reply(status=429, headers={"x-rate-limit-reset": "86400"}), "1970-01-02 00:00:00 UTC"),
        (Reply("<p>Down", status=503), "Try again later"),
        (Reply("<p>Welcome"), "cannot be read"),
        (Reply(b'{"detail": "\xff"}'), "cannot be read"),
        (Reply(status=302, headers={"Location": "/other"}), "status 302"),
        (Reply("x" * 4_000_001), "limit of 4,000,000 bytes"),
    ],
)
async def test_other_answers(kit, api, reply, words):
    api.pages[SEARCH] = reply
    assert words in await call(kit)
    assert len(api.visits) == 1


async def test_the_time_limit(kit, api):
    kit.settings["x.timeout"] = 0.2
    api.pages[SEARCH] = Reply(stalls=True)
    assert "0.2 seconds (x.timeout)" in await call(kit)


async def test_bad_calls_and_a_missing_token_send_nothing(kit, api, monkeypatch):
    assert "query" in await call(kit, query=" ")
    assert "limit" in await call(kit, query="a", limit=11)
    assert "from_date" in await call(kit, query="a", from_date="2026-02-30")
    assert "after" in await call(kit, query="a", from_date="2026-01-02", to_date="2026-01-02")
    assert "post_id" in await call(kit, "x_thread_fetch", post_id="1/../2")
    monkeypatch.delenv("X_BEARER_TOKEN")
    assert "no token for X" in await call(kit)
    assert "no token for X" in await call(kit, "x_user_search", query="a")
    assert "no token for X" in await call(kit, "x_thread_fetch", post_id="1")
    assert not kit.questions
    assert not api.visits


async def test_netrc(kit, api, isolated_home, monkeypatch):
    monkeypatch.delenv("X_BEARER_TOKEN")
    netrc = kit.write(isolated_home / ".netrc", "default password other-secret\n")
    assert "no token" in await call(kit)
    netrc.write_text("other-secret\n")
    text = await call(kit)
    assert "no token" in text
    assert "other-secret" not in text
    netrc.write_bytes(b"\xef\xbb\xbfmachine 127.0.0.1 port 443\r\n  password from-netrc\r\n")
    await call(kit)
    assert [visit.headers["Authorization"] for visit in api.visits] == ["Bearer from-netrc"]


async def test_the_token_is_masked_and_kept_from_commands(kit):
    await kit.session()
    assert "X_BEARER_TOKEN" not in kit.harness.child_environment()
    assert kit.harness.scrub(TOKEN) == "[masked:X_BEARER_TOKEN]"


async def test_plan_mode_and_a_chat(kit, api):
    api.pages[SEARCH] = found([post(1)])
    kit.enable("permissions", "plan")
    kit.settings["permissions.allow"] = ["WebFetch(domain:127.0.0.1)"]
    await kit.command("/plan")
    assert "> Hi" in await call(kit)
    options = {"settings": kit.settings, "plugins": [kit.model], "only": ["x", "permissions"]}
    async with Harness(None, home=kit.home, **options) as chat:
        result = await (await chat.new_session()).call("x_keyword_search", {"query": "a"})
    assert "> Hi" in result.text
