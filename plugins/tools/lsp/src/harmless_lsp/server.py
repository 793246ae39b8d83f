"""A language server that Harmless started, and the documents that it has open."""

import asyncio
import itertools
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import define, field

from harmless_hookspecs import Harness, ToolError
from harmless_plumbing import file_stamp

from .choosing import LspSettings
from .connection import Connection
from .documents import MALFORMED, path_of
from .specs import Spec

_MOST_OPEN = 50
# Some servers publish syntax errors first, and the rest a moment later.
_SETTLE = 0.15
_TSSERVER = "typescript.tsserverRequest"
_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "experimental": {"serverStatusNotification": True},
    "workspace": {"configuration": True},
    "textDocument": {
        "synchronization": {"didSave": True},
        "definition": {},
        "references": {},
        "diagnostic": {},
        "publishDiagnostics": {"versionSupport": True},
    },
}


@define
class _Document:
    text: str
    version: int
    stamp: object
    diagnostics: list[dict[str, Any]] = field(factory=list)
    published: asyncio.Event = field(factory=asyncio.Event)


class Server:
    def __init__(self, harness: Harness, spec: Spec) -> None:
        self._spec = spec
        self.has_run = False
        self._documents: dict[Path, _Document] = {}
        self._awaited: list[Path] = []
        self._loaded = asyncio.Event()
        """rust-analyzer finds nothing wrong, and no symbol, until it has loaded the project."""
        self._versions = itertools.count(1)
        self._offers: dict[str, Any] = {}
        self.connection = Connection(harness, spec, self._hear)
        timeout = spec.timeout or harness.settings(LspSettings).timeout
        self._starting = asyncio.create_task(self._start(harness.project / spec.folder, timeout))

    @property
    def failed(self) -> bool:
        return self.connection.failure is not None

    @property
    def ready(self) -> bool:
        return self._starting.done() and not self.failed

    @property
    def only_publishes(self) -> bool:
        """It cannot be asked for diagnostics, so its silence may mean that there are none."""
        return not (self._is_pulled or self._has_tsserver)

    @property
    def _is_pulled(self) -> bool:
        return self._offers.get("diagnosticProvider") not in (None, False)

    @property
    def _has_tsserver(self) -> bool:
        return _TSSERVER in (self._offers.get("executeCommandProvider") or {}).get("commands", ())

    async def started(self) -> None:
        """An aborted call leaves the server starting, for the next one."""
        if error := await asyncio.shield(self._starting):
            raise error

    async def stop(self) -> None:
        if self.ready:
            with suppress(TimeoutError, ToolError):
                async with asyncio.timeout(1):
                    await self.connection.request("shutdown", None)
                    self.connection.notify("exit", None)
                    await asyncio.shield(self.connection.ended)
        self.connection.kill("was stopped")
        await asyncio.wait([self.connection.ended, self._starting], timeout=3)

    async def sync(self, path: Path, text: str) -> None:
        # A server reads a closed file from disk, and so sees what a command did to it.
        for other, document in list(self._documents.items()):
            if other != path and other not in self._awaited and document.stamp != file_stamp(other):
                self._close(other)
        old = self._documents.pop(path, None)
        if old and old.text == text:
            old.stamp = file_stamp(path)
            self._documents[path] = old
            return
        new = self._documents[path] = _Document(text, next(self._versions), file_stamp(path))
        notify, uri = self.connection.notify, path.as_uri()
        named = {"uri": uri, "version": new.version}
        if old:
            new.published = old.published  # Somebody may be waiting on it.
            new.published.clear()
            changes = [{"text": text}]
            notify("textDocument/didChange", {"textDocument": named, "contentChanges": changes})
            notify("textDocument/didSave", {"textDocument": {"uri": uri}})
        else:
            opened = {**named, "languageId": self._spec.language_of(path), "text": text}
            notify("textDocument/didOpen", {"textDocument": opened})
        if len(self._documents) > _MOST_OPEN:
            self._close(next(iter(self._documents)))

    async def request(self, method: str, params: dict[str, Any]) -> Any:
        await self.connection.wait(self._loaded.wait())
        return await self.connection.request(method, params)

    async def diagnostics(self, path: Path) -> list[dict[str, Any]]:
        self._awaited.append(path)
        try:
            return await self._diagnostics(path)
        finally:
            self._awaited.remove(path)

    async def _diagnostics(self, path: Path) -> list[dict[str, Any]]:
        if self._is_pulled:
            params = {"textDocument": {"uri": path.as_uri()}}
            report = await self.request("textDocument/diagnostic", params)
            return list((report or {}).get("items") or [])
        if self._has_tsserver:
            return await self._ask_tsserver(path)
        document = self._documents[path]
        if not document.published.is_set():
            await self.connection.wait(document.published.wait())
            await asyncio.sleep(_SETTLE)
        return self._documents.get(path, document).diagnostics

    async def _ask_tsserver(self, path: Path) -> list[dict[str, Any]]:
        """typescript-language-server publishes nothing for a clean file that stays clean."""
        found: list[dict[str, Any]] = []
        for kind in ("syntactic", "semantic"):
            arguments = [f"{kind}DiagnosticsSync", {"file": path.as_uri()}]
            params = {"command": _TSSERVER, "arguments": arguments}
            found += (await self.request("workspace/executeCommand", params)).get("body") or []
        return [
            {
                "range": {"start": {"line": start["line"] - 1, "character": start["offset"] - 1}},
                "severity": {"error": 1, "warning": 2}.get(item["category"], 4),
                "message": item["text"],
            }
            for item in found
            if (start := item.get("start"))
        ]

    async def _start(self, root: Path, timeout: float) -> ToolError | None:
        params = {
            "processId": os.getpid(),
            "clientInfo": {"name": "harmless"},
            "rootUri": root.as_uri(),
            "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}],
            "capabilities": _CAPABILITIES,
            "initializationOptions": self._spec.options or {},
        }
        try:
            async with asyncio.timeout(timeout):
                about = await self.connection.request("initialize", params)
            self._offers = dict(about["capabilities"])
            if (about.get("serverInfo") or {}).get("name") != "rust-analyzer":
                self._loaded.set()
        except ToolError as error:
            problem = error
        except TimeoutError:
            problem = self.connection.error(f"did not start in {timeout:g} s (lsp.timeout).")
        except MALFORMED:
            problem = self.connection.error("did not say what it can do. Check its `command`.")
        else:
            self.connection.notify("initialized", {})
            if (settings := self._spec.settings) is not None:
                self.connection.notify("workspace/didChangeConfiguration", {"settings": settings})
            self.has_run = True
            return None
        self.connection.kill("did not start")
        await asyncio.wait([self.connection.ended])
        return problem

    def _close(self, path: Path) -> None:
        del self._documents[path]
        self.connection.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def _hear(self, method: str, params: Any) -> Any:
        if method == "textDocument/publishDiagnostics":
            path = path_of(params["uri"])
            document = self._documents.get(path) if path else None
            if document and params.get("version") in (None, document.version):
                document.diagnostics = params["diagnostics"]
                document.published.set()
        elif method == "experimental/serverStatus" and params.get("quiescent"):
            self._loaded.set()
        elif method == "workspace/configuration":
            return [self._spec.section(item.get("section")) for item in params["items"]]
        elif method == "workspace/applyEdit":
            return {"applied": False}
        return None
