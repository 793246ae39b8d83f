"""Small jobs on text."""

import re
import unicodedata
from collections.abc import Iterable

PROFILE = "USER.md"


def slug(text: str) -> str:
    """Words in lower case, joined by hyphens. Sixty characters of any script fit a file name."""
    folded = unicodedata.normalize("NFC", text).lower()
    return "-".join(re.findall(r"(?:[^\W_]|\+)+#?", folded))[:60].rstrip("-")


def tag_list(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (slug(t) for tag in tags for t in tag.split(",")))))


def is_profile(topic: str) -> bool:
    return topic.strip().lower() == PROFILE.lower()
