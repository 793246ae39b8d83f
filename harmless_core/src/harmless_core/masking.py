"""Keeping keys out of logs and transcripts."""

import os
import re
from collections.abc import Callable

# Local servers take placeholder keys such as "none", and masking those would garble text.
_SHORTEST_SECRET = 8
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION|COOKIE", re.IGNORECASE)


def sounds_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


class Secrets:
    def __init__(self) -> None:
        self._masks: dict[str, str] = {}
        self._possible_masks: set[str] = set()
        self._maskers: tuple[Callable[[str], str], ...] = ()

    def add_masker(self, masker: Callable[[str], str]) -> None:
        self._maskers += () if masker in self._maskers else (masker,)

    def add(self, name: str, secret: str, between: tuple[str, str] | None = None) -> None:
        # Even with no value: a resumed history may hold the mask of a key that is now unset.
        self._possible_masks.add(mask := f"[masked:{name}]")
        wanted = len(secret) >= (1 if between else _SHORTEST_SECRET)
        if between:
            secret, mask = secret.join(between), mask.join(between)
        if wanted and secret not in self._masks:
            # Longest first, so that a secret which contains another is masked whole.
            masks = {**self._masks, secret: mask}
            self._masks = dict(sorted(masks.items(), key=lambda item: -len(item[0])))

    def scrub(self, text: str) -> str:
        for secret, mask in self._masks.items():
            text = text.replace(secret, mask)
        for masker in self._maskers:
            text = masker(text)
        return text

    def scrub_widely(self, text: str) -> str:
        """Also mask every variable that sounds secret, for text that may go in a bug report."""
        others = Secrets()
        for name, value in os.environ.items():
            if sounds_secret(name):
                others.add(name, value)
        return others.scrub(self.scrub(text))

    def mask_in(self, text: str) -> str | None:
        return next((mask for mask in self._possible_masks if mask in text), None)
