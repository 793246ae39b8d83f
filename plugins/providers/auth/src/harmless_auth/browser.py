"""The authorization code flow, with PKCE. The code comes to a loopback listener, or is pasted."""

import asyncio
import secrets
import uuid
from contextlib import suppress
from hmac import compare_digest
from urllib.parse import parse_qsl, urlsplit

from harmless_core import write_private
from harmless_hookspecs import CommandContext, HarmlessError, Harness, replace

from .flows import Flow
from .issuer import Issuer
from .person import Cancelled, ask_secret, open_if_private, read_piped
from .store import Login, Store
from .tokens import Tokens, claims, with_tokens

Fields = dict[str, str]

_PAGE = (
    "HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\n"
    "Connection: close\r\n\r\n{}\n"
)
_WAIT_MINUTES = 10


def belongs(fields: Fields, state: str) -> bool:
    """Whether this is the answer to our own request."""
    answered = bool(fields.get("code") or fields.get("error"))
    return answered and compare_digest(ascii(fields.get("state", "")), ascii(state))


def parse_pasted(text: str) -> Fields:
    """A whole address, its query, or CODE#STATE."""
    text = "".join(text.split()).strip("'\"<>")
    if "state=" in text:
        return dict(parse_qsl(text.split("?", 1)[-1].partition("#")[0]))
    code, _, state = text.partition("#")
    return {"code": code, "state": state}


class Listener:
    """Waits for one callback with the right state. Nothing else ends the wait."""

    def __init__(self, redirect_uri: str, state: str) -> None:
        self.redirect_uri, self._state = redirect_uri, state
        self.arrived: asyncio.Future[Fields] = asyncio.get_running_loop().create_future()
        self._visitors: set[asyncio.StreamWriter] = set()

    async def start(self) -> None:
        """Raises `OSError` if the port is taken."""
        parts = urlsplit(self.redirect_uri)
        port = 80 if parts.port is None else parts.port
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", port)
        if port == 0:
            chosen = self._server.sockets[0].getsockname()[1]
            self.redirect_uri = parts._replace(netloc=f"{parts.hostname}:{chosen}").geturl()

    def close(self) -> None:
        self._server.close()
        for visitor in self._visitors:
            visitor.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._visitors.add(writer)
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            _, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split(" ", 2)
            writer.write(_PAGE.format(*self._answer(target)).encode())
        self._visitors.discard(writer)
        writer.close()

    def _answer(self, target: str) -> tuple[str, str]:
        path, _, query = target.partition("?")
        if path != (urlsplit(self.redirect_uri).path or "/"):
            return "404 Not Found", "There is nothing here."
        if not belongs(fields := dict(parse_qsl(query)), self._state):
            return "400 Bad Request", "This is not the sign-in that Harmless is waiting for."
        if not self.arrived.done():
            self.arrived.set_result(fields)
        return "200 OK", "You can close this page and go back to Harmless."


class PortBusy(HarmlessError):
    pass


async def by_browser(context: CommandContext, flow: Flow, login: Login, *, listen: bool) -> Login:
    harness, issuer = context.harness, Issuer(context.harness, flow)
    state, verifier, nonce = (secrets.token_urlsafe(size) for size in (24, 64, 24))
    more = {"nonce": nonce} if flow.checks_identity else {}
    if flow.host_id_parameter:
        more[flow.host_id_parameter] = await asyncio.to_thread(_host_id, harness)
    listener = Listener(flow.redirect_uri, state) if listen else None
    try:
        if listener:
            await listener.start()
    except OSError:
        raise PortBusy(f"The port of {flow.redirect_uri} is in use.") from None
    try:
        redirect = listener.redirect_uri if listener else flow.redirect_uri
        url = issuer.authorization_url(login, state, verifier, redirect_uri=redirect, **more)
        context.print(f"Sign in at this address, if no browser opens it for you:\n\n{url}\n")
        open_if_private(harness, url)
        async with asyncio.timeout(_WAIT_MINUTES * 60):
            fields = await _wait(context, flow, state, listener)
    except TimeoutError:
        raise HarmlessError(f"No sign-in came within {_WAIT_MINUTES} minutes.") from None
    finally:
        if listener:
            listener.close()
    if "error" in fields:
        reason = issuer.shown(fields.get("error_description") or fields["error"])
        raise HarmlessError(f"The sign-in was refused: {reason.rstrip('.')}.")
    if flow.issues_client:
        login = replace(login, client_id=fields.get("client_id", login.client_id))
    proof = {"code": fields["code"], "code_verifier": verifier, "redirect_uri": redirect}
    if flow.json_bodies:
        proof["state"] = state
    tokens = await asyncio.to_thread(issuer.grant, login, "authorization_code", **proof)
    _check(flow, login, tokens, nonce)
    return with_tokens(login, flow, tokens)


async def _wait(
    context: CommandContext, flow: Flow, state: str, listener: Listener | None
) -> Fields:
    """Whichever comes first, the callback or a paste."""
    if listener is None:
        fields = await _pasted(context, flow, state)
        fields = fields or parse_pasted(await read_piped(context, one_line=True))
        if not belongs(fields, state):
            raise HarmlessError("Nothing was pasted that belongs to this sign-in.")
        return fields
    asking = asyncio.create_task(_pasted(context, flow, state))
    try:
        await asyncio.wait((asking, listener.arrived), return_when=asyncio.FIRST_COMPLETED)
        if listener.arrived.done():
            return listener.arrived.result()
        return asking.result() or await listener.arrived
    finally:
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)


async def _pasted(context: CommandContext, flow: Flow, state: str) -> Fields | None:
    what = "the code that the page shows"
    if flow.listens:
        what = "the browser's address here if it ends on a page that does not load"
    while (text := await ask_secret(context, f"Paste {what} (empty to cancel):")) is not None:
        if not text:
            raise Cancelled
        if belongs(fields := parse_pasted(text), state):
            return fields
        context.print("That does not belong to this sign-in. Copy all of it, from the newest page.")
    return None


def _check(flow: Flow, login: Login, tokens: Tokens, nonce: str) -> None:
    granted = flow.scope if tokens.scope is None else tokens.scope
    if flow.required_scope and flow.required_scope not in granted.split():
        raise HarmlessError(
            f"The account did not grant {flow.required_scope}. Its plan may not include that."
        )
    if flow.checks_identity:
        # It came over TLS from the issuer itself, which OpenID Connect accepts for a signature.
        said = claims(tokens.id_token)
        audience = said["aud"] if isinstance(said.get("aud"), list) else [said.get("aud")]
        ours = said.get("nonce") == nonce and login.client_id in audience
        if not ours or str(said.get("iss")).rstrip("/") != flow.issuer.rstrip("/"):
            raise HarmlessError("The ID token does not belong to this sign-in.")


def _host_id(harness: Harness) -> str:
    path = harness.data_dir / "auth" / "host-id"
    with Store(harness, path.name).locked():
        if not path.exists():
            write_private(path, uuid.uuid4().urn.encode())
        return path.read_text().strip()
