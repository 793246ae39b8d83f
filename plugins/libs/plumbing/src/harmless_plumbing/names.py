"""Names that people choose for records and files, in any script."""

import re
import unicodedata
from collections.abc import Iterable


def composed(name: str) -> str:
    """The one spelling in which names are stored and compared."""
    return unicodedata.normalize("NFC", name)


def is_name(name: str) -> bool:
    """Letters with their marks and digits, with _, - or dots among them. It cannot be a path."""
    rest = (each for each in name[1:] if not unicodedata.category(each).startswith("M"))
    return bool(re.fullmatch(r"\w[\w.-]*", name[:1] + "".join(rest)))


def twin_of(name: str, names: Iterable[str]) -> str | None:
    """Another name that would be the same file on macOS."""
    folded = composed(name).casefold()
    return next((it for it in names if it != name and composed(it).casefold() == folded), None)
