"""Asking before a tool erases a secret of which git has no copy, and the model none either."""

from pathlib import Path
from typing import Any

from harmless_hookspecs import Act, Session, ToolCall, ToolError, replace

from .files import as_text, read_text
from .inventory import Inventory
from .requesting import shown

ERASING = "erase secrets from "


class CarefulFiles:
    """A session's files for the length of one call."""

    def __init__(self, session: Session, call: ToolCall, inventory: Inventory) -> None:
        self._session, self._inventory, self._files = session, inventory, session.files
        # Its arguments have been judged, and may quote a mask.
        self._call = replace(call, arguments={})

    async def write(self, path: Path, data: bytes) -> None:
        await self._require_yes(str(path), as_text(data))
        await self._files.write(path, data)

    async def remove(self, path: Path) -> None:
        await self._require_yes(str(path), "")
        await self._files.remove(path)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)

    async def _require_yes(self, path: str, text: str) -> None:
        if names := await self._inventory.lost_by(path, text):
            before, name = read_text(path), shown(self._session, [path])
            erase = Act(f"{ERASING}{name}: {', '.join(names)}", like="edit")
            await self._session.authorise([erase], call=self._call)
            if read_text(path) != before:
                raise ToolError("it changed during the question. Read it again.")
