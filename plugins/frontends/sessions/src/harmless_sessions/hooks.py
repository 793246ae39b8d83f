"""What a rewind asks of the plugin that keeps earlier versions of files."""

from collections.abc import Sequence
from typing import Protocol

from harmless_hookspecs import CommandContext, Turn, hookspec


class FileHistory(Protocol):
    def changed_by(self, turn: Turn) -> Sequence[str]:
        """The names of the files that this turn changed, unless that is undone."""

    async def preview(self, turn: Turn) -> str:
        """What `revert` would do. Empty if nothing."""

    async def revert(self, turn: Turn) -> bool:
        """Put the files as they were before the turn. Print it, and say whether all were."""


@hookspec
def find_file_history(context: CommandContext) -> FileHistory | None:
    """Give the history of the files of the command's session. The first answer stands."""
