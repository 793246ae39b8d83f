"""Messages between Harmless and the keeper, which run the same Python."""

import marshal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Message = tuple[Any, ...]


def pack(*message: object) -> bytes:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    return len(data).to_bytes(4, "little") + data


class Unpacker:
    def __init__(self) -> None:
        self._data = bytearray()

    def feed(self, data: bytes) -> "list[Message]":
        """The messages that are now whole."""
        self._data += data
        messages = []
        while len(self._data) >= (end := 4 + int.from_bytes(self._data[:4], "little")):
            messages.append(marshal.loads(self._data[4:end]))
            del self._data[:end]
        return messages
