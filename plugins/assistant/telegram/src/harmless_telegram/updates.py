"""What Telegram sends, as far as the bot reads it."""

from typing import Any

from msgspec import field

from harmless_hookspecs import Value, printable


class UserOrChat(Value, frozen=True):
    """A user, a bot or a chat."""

    id: int
    first_name: str = ""
    username: str = ""

    def __str__(self) -> str:
        name = f"@{self.username}" if self.username else " ".join(self.first_name.split())
        return printable(f"{self.id} ({name})")


class Message(Value, frozen=True):
    message_id: int
    chat: UserOrChat
    sender: UserOrChat | None = field(name="from", default=None)
    text: str = ""
    forward_origin: Any = None


class ButtonPress(Value, frozen=True):
    id: str
    sender: UserOrChat = field(name="from")
    message: Message | None = None
    data: str = ""


class Update(Value, frozen=True):
    update_id: int
    message: Message | None = None
    callback_query: ButtonPress | None = None

    @property
    def sender(self) -> UserOrChat | None:
        content = self.message or self.callback_query
        return content.sender if content else None
