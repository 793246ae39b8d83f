import asyncio
import base64
import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from fakes import browser
from fakes.plugins import plugin


class Protected(BaseHTTPRequestHandler):
    """An MCP server that is its own authorization server."""

    def do_GET(self):
        site, target = self.server, urlsplit(self.path)
        if target.path == "/.well-known/oauth-protected-resource/mcp" and not site.is_legacy:
            return self.reply(200, resource=f"{site.url}/mcp", authorization_servers=[site.url])
        if target.path == "/.well-known/oauth-authorization-server":
            ends = ("authorization", "token", "registration")
            points = {f"{end}_endpoint": f"{site.url}/{end}" for end in ends}
            usual = {"issuer": site.url, "response_types_supported": ["code"], **points}
            return self.reply(200, **usual | site.metadata)
        if target.path == "/authorization":
            site.asked = dict(parse_qsl(target.query))
            site.logins.append(site.asked)
            query = urlencode({"code": "the-code", "state": site.asked["state"]})
            return self.reply(302, {"Location": f"{site.asked['redirect_uri']}?{query}"})
        return self.reply(404 if "well-known" in target.path else 405)

    def do_POST(self):
        site, body = self.server, self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/registration" and site.client:
            return self.reply(403)
        if self.path == "/registration":
            return self.reply(201, **json.loads(body), client_id="the-client")
        if self.path == "/token":
            return self.grant(dict(parse_qsl(body)))
        message = json.loads(body)
        is_call = message["method"] == "tools/call"
        is_known = self.headers["Authorization"] == f"Bearer {site.token}"
        if not is_known and (is_call or not site.is_public):
            return self.reply(401, {"WWW-Authenticate": 'Bearer scope="read"'})
        if is_call and site.call_needs and site.call_needs not in site.granted:
            challenge = f'Bearer error="insufficient_scope", scope="{site.call_needs}"'
            return self.reply(403, {"WWW-Authenticate": challenge})
        site.calls += is_call
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "protected", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": site.token}]},
        }
        if "id" not in message:
            return self.reply(202)
        return self.reply(200, jsonrpc="2.0", id=message["id"], result=results[message["method"]])

    def grant(self, form):
        site = self.server
        basic = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if site.client not in (None, basic.decode()):
            return self.reply(401, error="invalid_client")
        if form["grant_type"] == "refresh_token":
            valid = form["refresh_token"] == site.refresh
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            valid = (form["code"], challenge) == ("the-code", site.asked["code_challenge"])
            site.granted = site.asked.get("scope", "").split()
        if not valid:
            return self.reply(400, error="invalid_grant")
        tokens = {"access_token": site.token, "refresh_token": site.refresh}
        return self.reply(200, token_type="Bearer", **tokens)

    def reply(self, status, headers=(), /, **body):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
async def site(monkeypatch):
    monkeypatch.setenv("BROWSER", browser.COMMAND)
    with ThreadingHTTPServer(("127.0.0.1", 0), Protected) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.token, server.refresh = "dummy-access-1", "dummy-refresh-1"
        server.logins, server.calls, server.granted = [], 0, []
        server.metadata, server.client, server.is_legacy = {}, None, False
        server.is_public, server.call_needs = False, None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        await asyncio.to_thread(server.shutdown)


async def test_login_refresh_and_logout(kit, rig, site):
    rig.configure(wiki={"type": "http", "url": f"{site.url}/mcp"})
    assert "harmless mcp login wiki" in (await kit.call("mcp__wiki__whoami")).text
    assert not site.logins

    assert "Logged in to wiki." in await kit.command("/mcp login wiki")
    (file,) = (kit.harness.data_dir / "mcp").iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    assert (await rig.approved("mcp__wiki__whoami")).text == "[masked:mcp_access_token]"

    site.token = "dummy-access-2"
    await kit.restart()
    assert (await rig.approved("mcp__wiki__whoami")).text == "[masked:mcp_access_token]"
    assert json.loads(file.read_text())["tokens"]["access_token"] == "dummy-access-2"

    site.token, site.refresh = "dummy-access-3", "dummy-refresh-2"
    assert "harmless mcp login wiki" in (await rig.approved("mcp__wiki__whoami")).text
    assert len(site.logins) == 1
    assert "Logged out of wiki." in await kit.command("/mcp logout wiki")
    assert not file.exists()


async def test_the_advice_to_log_in_leads_to_the_same_tokens(kit, rig, site):
    kit.add(plugin("where", repeat_flags=lambda: ["--at", "x"]))
    rig.configure(wiki={"type": "http", "url": f"{site.url}/mcp"})
    assert "`harmless --at x mcp login wiki`" in (await kit.call("mcp__wiki__whoami")).text


async def test_a_token_in_a_header_is_sent_and_masked(kit, rig, site):
    headers = {"Authorization": f"Bearer {site.token}"}
    rig.configure(wiki={"type": "http", "url": f"{site.url}/mcp", "headers": headers})
    assert (await rig.approved("mcp__wiki__whoami")).text == "[masked:Authorization]"


async def code_of(kit, line):
    return await (await kit.session()).run_command(line)


async def test_a_token_comes_from_codexs_variable_or_a_helper(kit, rig, site, monkeypatch):
    monkeypatch.setenv("PASS", site.token)
    monkeypatch.setenv("WHOLE", f"Bearer {site.token}")
    url, printed = f"{site.url}/mcp", json.dumps({"Authorization": f"Bearer {site.token}"})
    rig.configure(
        a={"url": url, "bearer_token_env_var": "PASS"},
        b={"url": url, "env_http_headers": {"Authorization": "WHOLE"}},
        c={"url": url, "headersHelper": f"echo '{printed}'"},
        d={"url": url, "http_headers_helper": "echo locked >&2; exit 3"},
    )
    for name in "abc":
        assert (await rig.approved(f"mcp__{name}__whoami")).text == "[masked:Authorization]"
    assert "helper exited with 3. locked" in (await kit.call("mcp__d__whoami")).text


async def test_a_pre_registered_client(kit, rig, site):
    site.client, url = "mine:dummy-client-secret", f"{site.url}/mcp"
    await kit.command(f"/mcp add plain {url}")
    assert await code_of(kit, "/mcp login plain") == 1
    assert "--client-id" in kit.notices[-1]

    kit.answer("dummy-client-secret")
    await kit.command(f"/mcp add -t http -s project --client-id mine --client-secret wiki {url}")
    assert "dummy-client-secret" not in (kit.project / ".harmless/mcp.json").read_text()
    await kit.stop()
    await kit.command("/trust --yes")
    await kit.stop()
    await kit.command("/mcp logout wiki")
    await kit.command("/mcp login wiki")
    site.token = "dummy-access-2"
    assert (await rig.approved("mcp__wiki__whoami")).text == "[masked:mcp_access_token]"
    assert [login["client_id"] for login in site.logins] == ["mine"]


async def test_a_metadata_document_a_fixed_port_scopes_and_a_resource(kit, rig, site):
    kit.settings["mcp.client_metadata_url"] = document = "https://me.example.invalid/client.json"
    site.metadata = {"client_id_metadata_document_supported": True}
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    oauth = {"callbackPort": port, "scopes": "a b"}
    rig.configure(wiki={"url": f"{site.url}/mcp", "oauth": oauth, "oauth_resource": "urn:wiki"})
    await kit.command("/mcp login wiki")
    wanted = [document, f"http://localhost:{port}/callback", "a b", "urn:wiki"]
    assert [site.asked[k] for k in ("client_id", "redirect_uri", "scope", "resource")] == wanted

    site.call_needs = "admin"
    assert "--scopes admin" in (await rig.approved("mcp__wiki__whoami")).text
    assert len(kit.questions) == 1, "The entry's scopes are a limit."


async def test_a_call_that_needs_more_scopes_asks_and_runs_once(kit, rig, site):
    site.call_needs = "write"
    rig.configure(wiki={"url": f"{site.url}/mcp"})
    await kit.command("/mcp login wiki")
    refused = await rig.approved("mcp__wiki__whoami")
    assert "`harmless mcp login wiki --scopes write`" in refused.text
    assert "needs more access (write)" in kit.questions[-1].text
    kit.answer("yes")
    assert not (await rig.approved("mcp__wiki__whoami")).is_error
    assert [login["scope"] for login in site.logins] == ["read", "read write"]
    assert site.calls == 1


@pytest.mark.parametrize("own_origin", [True, False])
async def test_an_old_server_that_refuses_only_calls(kit, rig, site, own_origin):
    site.is_public = site.is_legacy = True
    site.metadata = {"issuer": f"{site.url}/oauth" if own_origin else "http://127.0.0.1:1/oauth"}
    rig.configure(wiki={"url": f"{site.url}/mcp"})
    assert await code_of(kit, "/mcp login wiki") == (not own_origin)
    assert (await rig.approved("mcp__wiki__whoami")).is_error != own_origin
