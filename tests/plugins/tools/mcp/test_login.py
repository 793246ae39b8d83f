import asyncio
import base64
import hashlib
import json
import threading
import urllib.request
import webbrowser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from fakes.plugins import plugin


class Protected(BaseHTTPRequestHandler):
    """An MCP server that is its own authorization server."""

    def do_GET(self):
        site, target = self.server, urlsplit(self.path)
        if target.path == "/.well-known/oauth-protected-resource/mcp":
            return self.reply(200, resource=f"{site.url}/mcp", authorization_servers=[site.url])
        if target.path == "/.well-known/oauth-authorization-server":
            ends = ("authorization", "token", "registration")
            points = {f"{end}_endpoint": f"{site.url}/{end}" for end in ends}
            return self.reply(200, issuer=site.url, response_types_supported=["code"], **points)
        if target.path == "/authorization":
            site.asked = dict(parse_qsl(target.query))
            query = urlencode({"code": "the-code", "state": site.asked["state"]})
            return self.reply(302, {"Location": f"{site.asked['redirect_uri']}?{query}"})
        return self.reply(405)

    def do_POST(self):
        site, body = self.server, self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/registration":
            return self.reply(201, **json.loads(body), client_id="the-client")
        if self.path == "/token":
            return self.grant(dict(parse_qsl(body)))
        if self.headers["Authorization"] != f"Bearer {site.token}":
            return self.reply(401, {"WWW-Authenticate": "Bearer"})
        message = json.loads(body)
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
        if form["grant_type"] == "refresh_token":
            valid = form["refresh_token"] == site.refresh
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            valid = (form["code"], challenge) == ("the-code", site.asked["code_challenge"])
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
async def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Protected) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.token, server.refresh = "dummy-access-1", "dummy-refresh-1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        await asyncio.to_thread(server.shutdown)


async def test_login_refresh_and_logout(kit, rig, site, monkeypatch):
    opened = []

    def browse(url):
        opened.append(url)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).close()

    monkeypatch.setattr(webbrowser, "open", browse)
    rig.configure(wiki={"type": "http", "url": f"{site.url}/mcp"})
    assert "harmless mcp login wiki" in (await kit.call("mcp__wiki__whoami")).text
    assert not opened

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
    assert len(opened) == 1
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
