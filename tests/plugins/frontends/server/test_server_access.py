import asyncio
import logging
import re
import signal
import socket
import subprocess

import httpx
import pytest

from harmless_core.testing import COMMAND
from harmless_hookspecs import ConfigError, HarmlessError
from harmless_server import serve
from harmless_server.app import make_app
from harmless_server.hub import Hub
from harmless_server.settings import ServerSettings


async def raw(served, head):
    """The status of a request that no client library would send as it is."""
    reader, writer = await asyncio.open_connection("127.0.0.1", served.port)
    writer.write(f"{head}\r\nHost: localhost\r\n\r\n".encode())
    status = int((await reader.readline()).split()[1])
    writer.close()
    return status


async def test_every_v1_route_needs_the_token_which_is_never_logged(kit, served, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn")
    await served.start(publish=True)
    kit.write("pub/v1/index.html", "not the API")
    del served.http.headers["authorization"]
    paths = make_app(Hub(kit.harness, ServerSettings())).openapi()["paths"]
    requests = [(min(paths[path]), path.format(id="x")) for path in paths if path != "/healthz"]
    assert len(requests) == 10
    requests.append(("GET", "/openapi.json"))
    wrong = [
        {},
        {"headers": {"authorization": f"Bearer {served.token[:-1]}"}},
        {"headers": {"authorization": f"Basic {served.token}"}},
        {"params": {"token": "é"}},
    ]
    for method, path in [*requests, ("GET", "/v1"), ("GET", "/%761/models"), ("OPTIONS", "/v1/x")]:
        for options in wrong:
            assert (await served.http.request(method, path, **options)).status_code == 401, path
    assert (await served.http.get("/healthz")).json() == {"status": "ok"}
    assert (await served.http.get("/v1/sessions", params={"token": served.token})).is_success
    await served.close()
    logs = [path.read_text() for path in kit.home.rglob("*.log")]
    records = [r.getMessage() for r in caplog.records if not r.name.startswith("http")]
    assert served.token not in str([served.said, logs, records])


async def test_the_model_cannot_learn_the_token(kit, served):
    await served.start()
    kit.write(".profile", f"export HARMLESS_API_TOKEN={served.token}")
    kit.model.calls("read_file", path=".profile").says("Done.")
    await served.turn()
    seen = kit.model.requests[-1].messages[-1].text
    assert "export" in seen and served.token not in seen
    assert "HARMLESS_API_TOKEN" not in served.harnesses[0].child_environment()


async def test_host_and_origin_are_checked(served):
    await served.start(hosts=["AI.example.com"], origins=["https://app.example.com/"])

    async def get(**headers):
        return await served.http.get("/v1/sessions", headers=headers)

    for host in ("localhost:1", "[::1]:1", "ai.example.com", "ai.example.com:8443"):
        assert (await get(host=host)).status_code == 200
    for host in ("other.example", "localhost.other.example", "x@localhost", "localhost/x", "[", ""):
        assert (await get(host=host)).status_code == 403, host
    assert (await served.http.get("/", headers={"host": "other.example"})).status_code == 403
    for origin in (served.url, "https://ai.example.com", "https://app.example.com"):
        assert (await get(origin=origin)).headers["access-control-allow-origin"] == origin
    for origin in ("null", "http://127.0.0.1:1", "http://app.example.com", "https://other.example"):
        response = await get(origin=origin)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers

    del served.http.headers["authorization"]
    asking = {"origin": "https://app.example.com", "access-control-request-method": "POST"}
    preflight = await served.http.options("/v1/chat", headers=asking)
    assert "authorization" in preflight.headers["access-control-allow-headers"]


async def test_open_needs_no_token_but_refuses_other_sites_and_proxies(served):
    await served.start(tokenless=True)
    del served.http.headers["authorization"]
    assert await served.get("sessions") == {"sessions": []}
    foreign = {"origin": "null", "sec-fetch-site": "cross-site", "x-forwarded-for": "127.0.0.1"}
    for name, value in foreign.items():
        assert (await served.http.get("/v1/sessions", headers={name: value})).status_code == 403


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tokenless": True, "host": "0.0.0.0"}, "only for a loopback"),
        ({"tokenless": True, "hosts": ["ai.example.com"]}, "only for a loopback"),
        ({"origins": ["*"]}, "server.origins has"),
        ({"hosts": ["https://ai.example.com"]}, "server.hosts has"),
    ],
)
async def test_unsafe_or_mistaken_settings_are_refused(served, options, words):
    with pytest.raises(ConfigError, match=words):
        await served.start(**options)


async def test_a_port_in_use_is_explained(served):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(HarmlessError, match=f"port {port}: Address already in use. Choose"):
            await served.start(port=port)


async def test_bad_bodies_are_refused_and_open_no_session(kit, served):
    await served.start(max_body_bytes=5000)
    declared = f"POST /v1/chat?token={served.token} HTTP/1.1\r\nContent-Length: 9999999999"
    assert await raw(served, declared) == 413  # Before any of it is sent.

    async def chunks():
        for _ in range(6):
            yield b" " * 1000

    assert (await served.http.post("/v1/chat", content=chunks())).status_code == 413
    bodies = {
        b"": "`body`: Field required",
        b"{": "JSON decode error",
        b"[]": "valid dictionary",
        b"\xff": "parsing the body",
        b'{"message": 1}': "`body.message`: Input should be a valid string",
        b'{"message": " "}': "is empty",
        b'{"message": "a", "sesion": "b"}': "`body.sesion`: Extra inputs",
        b'{"message": "a", "session": "a\\nb"}': "one line",
    }
    for body, words in bodies.items():
        response = await served.http.post("/v1/chat", content=body)
        assert (response.status_code, words in response.json()["error"]) == (400, True), body
    assert (await served.http.get("/v1/sessions?limit=-1")).status_code == 400
    for path in ("sessions/nope", "sessions/..%2F..", "sessions/%00", "sessions/nope/events"):
        assert (await served.http.get(f"/v1/{path}")).status_code == 404
    assert served.live == {}
    kit.model.says("Read.")
    marked = await served.http.post("/v1/chat", content=b'\xef\xbb\xbf{"message": "a"}\r\n')
    assert "Read." in marked.text


async def test_nothing_is_published_unless_asked(kit, served):
    kit.write("pub/report.html", "hello")
    await served.start()
    assert (await served.http.get("/report.html")).status_code == 404


async def test_publishing_keeps_to_its_folder(kit, served):
    kit.write("pub/reports/index.html", "hello")
    kit.write("pub/index.html", "not the client")
    kit.write("pub/.env", "hidden")
    (kit.project / "pub/link.txt").symlink_to(kit.write("private.txt", "private"))
    await served.start(publish=True)
    del served.http.headers["authorization"]
    page = await served.http.get("/reports/", headers={"origin": "null"})
    policy = page.headers["content-security-policy"]
    assert page.text == "hello"
    assert policy.startswith("sandbox") and "allow-same-origin" not in policy
    assert "<title>Harmless" in (await served.http.get("/")).text
    outside = ["/../private.txt", "/%2e%2e/private.txt", f"/{kit.project}/private.txt", "/link.txt"]
    for path in [*outside, "/.env", "/a%00", f"/{'a' * 5000}", "/_client/../settings.py"]:
        assert await raw(served, f"GET {path} HTTP/1.1") == 404, path

    (kit.project / "pub").rename(kit.project / "old")
    assert (await served.http.get("/reports/")).status_code == 404
    (kit.project / "pub").symlink_to(kit.project)
    assert (await served.http.get("/private.txt")).status_code == 404


async def test_as_a_service_it_keeps_a_new_token_out_of_the_log(kit, monkeypatch):
    monkeypatch.delenv("HARMLESS_API_TOKEN", raising=False)
    kit.enable("server", "identities")
    kit.settings["server.port"] = 0
    said, stop = asyncio.Queue(), asyncio.Event()
    serving = asyncio.create_task(serve(kit.harness, stop, said.put_nowait))
    greeting, file = await said.get(), kit.home / "server/token"
    token, url = file.read_text().strip(), re.search(r"http://\S+", greeting)[0]
    async with httpx.AsyncClient(trust_env=False, verify=False) as client:
        reply = await client.get(f"{url}/v1/sessions?token={token}")
    stop.set()
    await serving
    assert reply.status_code == 200
    assert token not in greeting and str(file) in greeting
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_command_makes_a_token_serves_and_stops_on_a_signal(kit, monkeypatch):
    monkeypatch.delenv("HARMLESS_API_TOKEN", raising=False)
    line = [*COMMAND, "--model", "mock", "serve", "--port", "0"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, cwd=kit.project, text=True, **pipes) as process:
        try:
            greeting = "".join(process.stdout.readline() for _ in range(3))
            url, token = re.search(
                r"Open (http://127.0.0.1:\d+)/#token=(\S{32})", greeting
            ).groups()
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as client:
                reply = client.post(f"/v1/chat?token={token}", json={"message": "Hi"})
            assert '"outcome": "done"' in reply.text
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=60), process.returncode) == (("", ""), 0)
    assert [
        p for p in kit.home.rglob("*") if p.is_file() and token.encode() in p.read_bytes()
    ] == []
