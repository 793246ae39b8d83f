"""Each way to sign in, against an issuer that checks it."""

import asyncio
import socket
from urllib.parse import parse_qsl, urlsplit

import pytest

from fakes.vendors import Call, Step
from harmless_auth import Flow, sign_in_choices
from harmless_hookspecs import hookimpl

DEVICE = "urn:ietf:params:oauth:grant-type:device_code"


async def works(world, name):
    """A turn with reasoning and a tool call passes, before and after a refresh."""
    await (await world.kit.session()).use(name)
    for _ in range(2):
        world.vendor.then(Step(reasoning="Hm.", calls=[Call("show", {"path": ".gitconfig"})]))
        result = await world.kit.ask()
        assert result.text == "Hello.", result.error
        world.age(-1, name)
    assert world.vendor.bodies[-1]["tools"] and len(set(world.vendor.seen)) == 2
    assert (world.issuer.refusals, world.vendor.refusals) == ([], [])
    assert world.file(name).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["xai", "openai", "openai-codex"])
async def test_the_callback_ends_a_login_while_the_paste_question_is_open(world, name):
    world.configure(codex=True)
    world.use_browser()
    assert await world.run(f"/login {name}") == 0, world.kit.notices
    assert f"Signed in to {name} as user@example.invalid." in world.printed
    assert world.kit.questions[-1].secret
    await works(world, name)


@pytest.mark.parametrize("name", ["xai", "openai", "openai-codex", "anthropic"])
async def test_pasting(world, name):
    world.configure(codex=True)
    await world.log_in(name)
    await works(world, name)


@pytest.mark.parametrize(
    ("name", "grant"), [("xai", DEVICE), ("openai-codex", "authorization_code")]
)
@pytest.mark.parametrize("flag", ["--device", ""])
async def test_a_device_code_is_used_on_request_and_when_the_port_is_busy(world, name, grant, flag):
    world.configure(codex=True)
    world.use_browser()
    with socket.create_server(("127.0.0.1", 0 if flag else world.port)):
        assert await world.run(f"/login {name} {flag}") == 0, world.kit.notices
    assert world.issuer.grants == [grant] and world.issuer.authorizations == []
    await works(world, name)


@pytest.mark.parametrize("name", ["openai", "openai-codex"])
async def test_a_busy_port_with_no_device_flow_falls_back_on_pasting(world, name):
    world.configure(codex=True)
    world.issuer.codex_device_is_on = False
    with socket.create_server(("127.0.0.1", world.port)):
        assert await world.run(f"/login {name}", world.visit) == 0, world.kit.notices
    assert "is in use" in world.printed
    await works(world, name)


async def test_stray_requests_and_a_wrong_state_do_not_end_the_wait(world):
    statuses = []

    async def visitors():
        root = f"http://127.0.0.1:{world.port}"
        for path in ("/favicon.ico", "/callback?code=x&state=é", "/callback?error=access_denied"):
            statuses.append((await world.get(root + path)).status_code)
        with socket.create_connection(("127.0.0.1", world.port)):  # A browser's idle connection.
            await world.get(await world.visit())
            await asyncio.Event().wait()

    assert await world.run("/login xai", visitors) == 0
    assert statuses == [404, 400, 400] and world.issuer.refusals == []


async def test_a_paste_without_our_state_is_not_exchanged(world):
    pastes = []

    async def paste():
        if not pastes:
            code, state = (await world.visit()).split("#")
            pastes.extend([f' "{code[:9]}\r\n{code[9:]}#{state}" ', f"{code}#other", code])
        return pastes.pop()

    assert await world.run("/login anthropic", paste) == 0
    assert world.printed.count("does not belong") == 2 and world.issuer.refusals == []


async def test_the_code_of_another_attempt_fails_on_pkce(world):
    codes = []

    async def give_up():
        codes.append((await world.visit()).partition("#")[0])
        return ""

    async def mix():
        return f"{codes[0]}#{(await world.visit()).partition('#')[2]}"

    assert await world.run("/login anthropic", give_up) == 1
    assert await world.run("/login anthropic", mix) == 1
    assert world.issuer.refusals == ["pkce_mismatch"] and not world.file("anthropic").exists()
    assert "harmless login anthropic" in world.kit.notices[-1]


async def test_a_user_who_declines_in_the_browser(world):
    async def decline():
        state = dict(parse_qsl(urlsplit(await world.visit()).query))["state"]
        return f"?error=access_denied&error_description=No%1B[2J&state={state}"

    assert await world.run("/login xai", decline) == 1
    assert r"refused: No\x1b[2J." in world.kit.notices[-1] and world.issuer.grants == []


async def test_cancelling_frees_the_port(world):
    waiting = asyncio.Event()

    async def wait():
        waiting.set()
        await asyncio.Event().wait()

    login = asyncio.create_task(world.run("/login openai", wait))
    await waiting.wait()
    login.cancel()
    await asyncio.gather(login, return_exceptions=True)
    socket.create_server(("127.0.0.1", world.port)).close()
    assert not world.file("openai").exists()


@pytest.mark.parametrize(
    ("tokens", "identity", "message"),
    [
        ({"scope": "openid"}, {}, "did not grant chatgpt.tokens.use.direct"),
        ({"id_token": None}, {}, "ID token"),
        ({"access_token": 7}, {}, "cannot be read"),
        ({}, {"nonce": "other"}, "ID token"),
        ({}, {"aud": "other"}, "ID token"),
        ({}, {"iss": "other"}, "ID token"),
    ],
)
async def test_chatgpt_tokens_are_checked(world, tokens, identity, message):
    world.issuer.token_changes, world.issuer.identity_changes = tokens, identity
    assert await world.run("/login openai --paste", world.visit) == 1
    assert message in world.kit.notices[-1] and not world.file("openai").exists()


async def test_chatgpt_keeps_its_host_id_and_each_accounts_client(world):
    for line in ("openai", "openai", "openai --as work"):
        await world.log_in(line)
    asked = world.issuer.authorizations
    assert [a["client_id"] for a in asked[1:]] == ["issued-0", "dynamic_agent_client"]
    assert len({a["ext_agent_host_id"] for a in asked}) == 1
    assert len({a["state"] for a in asked}) == 3


@pytest.mark.parametrize(
    ("changes", "failures", "message"),
    [
        ({"expires_in": 0.05}, [], "expired"),
        ({"expires_in": 0.5}, [(400, {"error": "slow_down"}), (400, {"error": "soon"})], "expired"),
        ({}, [(503, "Busy"), (400, {"error": "access_denied"})], "access_denied"),
        ({"verification_uri_complete": "file:///nowhere"}, [], "not https"),
    ],
)
async def test_a_device_flow_that_ends_badly(world, changes, failures, message):
    world.issuer.device_changes, world.issuer.failures = changes, failures
    assert await world.run("/login xai --device") == 1
    assert message in world.kit.notices[-1] and not world.file().exists()


async def test_nothing_goes_to_xai_before_its_notice_is_accepted(world):
    session = await world.kit.session()
    world.kit.answer("no")
    assert await session.run_command("/login xai") == 1
    assert "terms" in world.kit.questions[0].detail
    assert await session.run_command("/login xai") == 2
    assert "--yes" in world.kit.notices[-1] and world.printed == ""


async def test_the_client_id_is_a_setting(world):
    world.issuer.clients["xai"] = world.kit.settings["auth.flows.xai.client_id"] = "mine"
    await world.log_in()
    await works(world, "xai")


async def test_anthropic_without_a_client_of_ones_own_takes_a_key(world):
    world.configure(own_client=False)
    assert await world.run("/login anthropic --paste") == 2
    assert "set client_id, authorize_url, token_url" in world.kit.notices[-1]
    world.kit.answer("dummy-key-1")
    world.vendor.keys.add("dummy-key-1")
    await world.kit.command("/login anthropic")
    assert (await world.kit.ask()).text == "Hello."
    assert world.vendor.requests[0].headers["x-api-key"] == "dummy-key-1"
    assert [row.connection for row in await sign_in_choices(world.kit.harness)] == ["openai", "xai"]


async def test_another_plugin_adds_a_flow(world):
    flow = Flow(
        "acme",
        "Acme",
        "openai-compat",
        world.vendor.url,
        world.issuer.url,
        "/oauth2/authorize",
        "/oauth2/token",
        world.issuer.redirects["xai"],
        world.issuer.clients["xai"],
        authorize_parameters={"referrer": "harmless"},
    )

    class Acme:
        @hookimpl(optionalhook=True)
        def register_logins(self):
            return [flow]

    world.kit.add(Acme())
    world.kit.enable("openai-compat")
    world.configure(
        f'[connections.acme]\nprovider = "openai-compat"\nbase_url = "{world.vendor.url}"\n'
        'default_model = "model"'
    )
    await world.log_in("acme")
    await works(world, "acme")


async def test_the_codex_backend_without_a_login_names_the_command(world):
    world.configure(codex=True)
    world.kit.settings["model"] = "openai-codex"
    assert "harmless login openai-codex" in (await world.kit.ask()).error
    assert (await world.kit.harness.find_model()).info.context_window == 272_000
    assert world.vendor.seen == []


async def test_the_codex_address_may_leave_out_its_last_part(world, monkeypatch):
    monkeypatch.setenv("OPENAI_CODEX_BASE_URL", f"{world.vendor.root}/backend-api/")
    await world.log_in("openai-codex")
    await works(world, "openai-codex")


async def test_a_login_says_why_another_address_gets_only_a_key(world, monkeypatch):
    monkeypatch.setenv("OPENAI_CODEX_BASE_URL", f"{world.issuer.url}/backend-api")

    async def nothing():
        return ""

    assert await world.run("/login openai-codex", nothing) != 0
    assert "set auth.flows.openai-codex.api" in world.printed
    assert "API key" in world.kit.questions[-1].text


async def test_auth_alone_shows_the_credentials(world):
    await world.log_in("xai")
    held, lacking = (await world.kit.command("/auth")).splitlines()
    assert held.startswith("xai  login, user@example.invalid")
    assert lacking.startswith("No credential: ") and "openai-codex" in lacking
    assert await world.kit.command("/auth --json") == await world.kit.command("/auth status --json")


@pytest.mark.parametrize(("plugins", "how"), [((), "--model xai"), (("setup",), "/backend xai")])
async def test_a_login_says_how_to_use_it_from_here(world, plugins, how):
    world.kit.enable(*plugins)
    world.kit.settings["model"] = "openai"
    await world.log_in("xai")
    assert world.printed.endswith(f"To use this connection: {how}")
