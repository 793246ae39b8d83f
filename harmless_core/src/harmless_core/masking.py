"""Keeping secrets out of requests, logs and transcripts."""

import os
import re
from collections.abc import Callable
from typing import TypeVar

from harmless_hookspecs import Message, Reply, Request, replace

M = TypeVar("M", bound=Message)

MASK = re.compile(r"\[masked:[^][\n]{1,200}]")

# Local servers take placeholder keys such as "none", and masking those would garble text.
_SHORTEST_SECRET = 8
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION|COOKIE", re.IGNORECASE)


def sounds_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


class Secrets:
    def __init__(self) -> None:
        self._masks: dict[str, str] = {}
        self._possible_masks: set[str] = set()
        self.maskers: dict[object, Callable[[str], str]] = {}

    def add(self, name: str, secret: str) -> None:
        self._possible_masks.add(f"[masked:{name}]")
        if len(secret) >= _SHORTEST_SECRET and secret not in self._masks:
            # Longest first, so that a secret which contains another is masked whole.
            masks = {**self._masks, secret: f"[masked:{name}]"}
            self._masks = dict(sorted(masks.items(), key=lambda item: -len(item[0])))

    def scrub(self, text: str) -> str:
        for secret, mask in self._masks.items():
            text = text.replace(secret, mask)
        for masker in tuple(self.maskers.values()):
            text = masker(text)
        return text

    def masked(self, message: M) -> M:
        """A reply is the vendor's own words, and must go back to it as it came."""
        if isinstance(message, Reply) or (text := self.scrub(message.text)) == message.text:
            return message
        return replace(message, text=text)

    def masked_request(self, request: Request, sent: Request | None = None) -> Request:
        """What it shares with `sent` stays as it is, since a request may only grow."""
        old = set(map(id, sent.messages if sent else ()))
        messages = tuple(m if id(m) in old else self.masked(m) for m in request.messages)
        same = sent and sent.system == request.system
        return replace(
            request,
            messages=messages,
            system=request.system if same else self.scrub(request.system),
        )

    def scrub_widely(self, text: str) -> str:
        """Also mask every variable that sounds secret, for text that may go in a bug report."""
        others = Secrets()
        for name, value in os.environ.items():
            if sounds_secret(name):
                others.add(name, value)
        return others.scrub(self.scrub(text))

    def note_masks(self, text: str) -> None:
        """A resumed history may hold the mask of a secret that this process does not know."""
        self._possible_masks.update(MASK.findall(text))

    def mask_in(self, text: str) -> str | None:
        return next((mask for mask in self._possible_masks if mask in text), None)
