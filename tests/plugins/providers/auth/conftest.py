import asyncio
import json
import socket
import sys
import time

import httpx
import pytest

from fakes.issuer import CLIENTS, FakeIssuer
from fakes.subscriptions import Subscription
from harmless_hookspecs import NOBODY, Answer, Output, hookimpl, tool

# It follows the issuer's redirect, as the browser of a user who agrees would.
BROWSER = """#!/bin/sh
env > "$HOME/browser-environment"
exec {python} -ISc 'import sys, urllib.request as u; u.urlopen(sys.argv[1]).read()' "$1"
"""


class World:
    """The real kernel, with every vendor and issuer on loopback."""

    def __init__(self, kit, issuer, vendor, monkeypatch):
        self.kit, self.issuer, self.vendor, self._monkeypatch = kit, issuer, vendor, monkeypatch
        self.home = kit.home.parent
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        issuer.redirects = dict.fromkeys(CLIENTS, f"http://127.0.0.1:{self.port}/callback")
        issuer.redirects["anthropic"] = f"{issuer.url.replace('http', 'https')}/show-code"
        self.config = "".join(
            f'[auth.flows.{name}]\nissuer = "{issuer.url}"\napi = "{vendor.root}"\n'
            f'redirect_uri = "{redirect}"\n'
            for name, redirect in issuer.redirects.items()
        )
        self.own_client = (
            f'client_id = "{CLIENTS["anthropic"]}"\n'
            'authorize_url = "/own/authorize"\ntoken_url = "/own/token"\n'
        )
        self.configure()
        for name in ("XAI", "OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{name}_BASE_URL", vendor.url)
        self.use_browser("#!/bin/sh\n")
        kit.enable("auth", "xai", "openai", "anthropic")
        kit.add(self)
        kit.settings = {"max_retries": 0}

    def configure(self, more="", *, own_client=True, codex=False):
        if codex:
            address = f"{self.vendor.root}/backend-api/codex"
            self._monkeypatch.setenv("OPENAI_CODEX_BASE_URL", address)
        text = self.config + (self.own_client if own_client else "") + more
        self.kit.write(self.kit.home / "config.toml", text + "\n")

    def use_browser(self, script=None):

        path = self.kit.write(
            self.home / "browser", script or BROWSER.format(python=sys.executable)
        )
        path.chmod(0o755)
        self._monkeypatch.setenv("BROWSER", str(path))

    async def run(self, line, paste=None):
        """Type a command in a session. The user agrees to all, and is slow unless told to paste."""

        async def answer(_, question):
            self.kit.questions.append(question)
            if question.choices:
                return Answer(question.choices[0])
            text = await (paste() if paste else asyncio.Event().wait())
            return NOBODY if text is None else Answer(text=text)

        session = await self.kit.session()
        usual, session.answerer = session.answerer, answer
        try:
            return await session.run_command(line)
        finally:
            session.answerer = usual

    async def visit(self):
        """Sign in at the address that was printed. Returns what there is to paste."""
        url = [word for word in self.printed.split() if "code_challenge" in word][-1]
        return (await self.get(url)).text

    async def get(self, url):
        async with httpx.AsyncClient(verify=False, trust_env=False) as client:
            return await client.get(url)

    async def log_in(self, line="xai"):
        assert await self.run(f"/login {line} --paste", self.visit) == 0, self.kit.notices

    async def status(self, name):
        return json.loads(await self.kit.command(f"/auth status {name} --json"))[0]

    async def secret(self, name="xai"):
        credential = await self.kit.harness.credential(name)
        return credential and credential.secret

    def file(self, name="xai"):
        return self.kit.home / "auth" / f"{name}.json"

    def stored(self, name="xai"):
        return json.loads(self.file(name).read_text())

    def age(self, seconds_left, name="xai"):
        stored, ends = self.stored(name), time.time() + seconds_left
        lead = stored["login"]["expires_at"] - stored["login"]["renew_at"]
        stored["login"] |= {"expires_at": ends, "renew_at": ends - lead}
        self.file(name).write_text(json.dumps(stored))

    @property
    def printed(self):
        return "\n".join(event.text for event in self.kit.events_of(Output))

    @hookimpl
    def register_tools(self):
        @tool(effects=[], upfront=True)
        def show(path: str) -> str:
            """Show a file."""
            return (self.home / path).read_text()

        return [show]


@pytest.fixture
def world(kit, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with FakeIssuer() as issuer, Subscription(issuer) as vendor:
        yield World(kit, issuer, vendor, monkeypatch)
