import html
import random

import pytest

from fakes.site import Reply
from fakes.slack import TOKEN, Slack
from harmless_hookspecs import HarmlessError
from harmless_slack import Unconfirmed, post_message
from harmless_slack.api import messages_of
from harmless_tasks import check_target, deliver


@pytest.fixture(autouse=True)
def slack(kit, monkeypatch):
    kit.enable("slack", "tasks")
    with Slack() as server:
        yield server.serve(kit, monkeypatch)


async def test_text_stays_text(kit, slack):
    text = "<!channel> <@U1> @here <#C1> <https://a.invalid|b> &lt; *x* é"
    assert await kit.command(f"/slack send '#ops' '{text} {TOKEN}'") == "Posted to #ops."
    [message] = slack.messages
    assert html.unescape(message["text"]).startswith(text)
    assert not slack.mentions
    assert "<" not in message["text"]
    assert TOKEN not in message["text"]
    assert message["mrkdwn"] is message["unfurl_links"] is False


async def test_long_text_goes_on_in_a_thread_at_the_rate_allowed(kit, slack):
    text = "a line of text\n" * 400
    posted = await post_message(kit.harness, "ops", text)
    assert "".join(message["text"] for message in slack.messages) == text
    assert [message.get("thread_ts") for message in slack.messages] == [None, posted.ts]
    assert slack.messages[0]["text"].endswith("\n")
    assert slack.requests <= 3


def test_any_text_is_cut_into_whole_messages():
    chance = random.Random(1)
    for _ in range(20):
        letters = chance.sample(["&", "<", "😀", "a", "x\ny", "&amp;"], 2)
        text = "".join(chance.choices(letters, k=chance.randrange(1, 6000)))
        messages = messages_of(text)
        assert "".join(map(html.unescape, messages)) == text
        assert all(len(message.encode("utf-16-le")) < 8000 for message in messages)


@pytest.mark.parametrize(
    ("channel", "reply", "says", "may_have_gone"),
    [
        ("nowhere", None, "channel_not_found.*Check the channel", False),
        ("closed", None, "not_in_channel.*Invite", False),
        ("old", None, "is_archived", False),
        ("ops", Reply({"ok": False, "error": TOKEN}), "refused", False),
        ("ops", Reply(status=429, headers={"Retry-After": "900"}), "again in 900 s", False),
        ("ops", Reply(status=302, headers={"Location": "/elsewhere"}), "base_url", False),
        ("ops", Reply(status=503), "status 503", True),
    ],
)
async def test_a_failure_is_explained_and_not_repeated(
    kit, slack, channel, reply, says, may_have_gone
):
    slack.script = [reply]
    with pytest.raises(HarmlessError, match=says) as caught:
        await post_message(kit.harness, channel, "Hi")
    assert isinstance(caught.value, Unconfirmed) == may_have_gone
    assert TOKEN not in str(caught.value)
    assert slack.requests == 1


async def test_waits_are_bounded(kit, slack):
    slack.script = [Reply(status=429, headers={"Retry-After": "0"})] * 9
    with pytest.raises(HarmlessError, match="rate limit"):
        await post_message(kit.harness, "ops", "Hi")
    assert slack.requests == 5
    await kit.stop()
    kit.settings["slack.timeout"], slack.script = 0.2, [Reply(stalls=True)]
    with pytest.raises(Unconfirmed, match=r"slack\.timeout"):
        await post_message(kit.harness, "ops", "Hi")


async def test_a_text_that_went_in_part_says_so(kit, slack):
    slack.script = [None, Reply({"ok": False, "error": "is_archived"})]
    with pytest.raises(Unconfirmed, match="Only 1 of 2"):
        await post_message(kit.harness, "ops", "x" * 5000)


async def test_bad_input_sends_nothing(kit, slack, monkeypatch):
    for channel, text, says in [
        *((name, "Hi", "not a Slack channel") for name in ("", "#", "/", "~", "a b", "<!here>")),
        ("xoxb-dummy", "Hi", "is a Slack token"),
        ("ops", " \n", "blank"),
        ("ops", "x" * 40_001, "limit"),
    ]:
        with pytest.raises(HarmlessError, match=says):
            await post_message(kit.harness, channel, text)
    for token, says in [("", "is not set"), ("dummy\ntoken", "odd character")]:
        monkeypatch.setenv("SLACK_BOT_TOKEN", token)
        with pytest.raises(HarmlessError, match=says):
            await check_target(kit.harness, "slack:ops")
    assert slack.requests == 0
    monkeypatch.setenv("SLACK_BOT_TOKEN", "dummy-revoked-token")
    with pytest.raises(HarmlessError, match=r"invalid_auth.*SLACK_BOT_TOKEN"):
        await post_message(kit.harness, "ops", "Hi")


async def test_it_is_a_delivery_channel_whose_token_is_kept_nowhere(kit, slack):
    assert await check_target(kit.harness, "Slack:#ops") == "slack:ops"
    assert await deliver(kit.harness, "slack:ops", "Done <!here>")
    assert slack.messages[0]["text"] == "Done &lt;!here&gt;"
    await kit.session()
    assert "SLACK_BOT_TOKEN" not in kit.harness.child_environment()
    assert not any(TOKEN.encode() in p.read_bytes() for p in kit.home.rglob("*") if p.is_file())
