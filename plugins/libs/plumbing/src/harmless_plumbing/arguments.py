"""The paths in a call's arguments."""

import re
from collections.abc import Callable, Mapping
from typing import Any

_HEADER = r"(?m)^([ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):[ \t]*)(\S.*?)(?=\s*$)"


def with_paths(arguments: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Change `path`, that of each of `hunks`, and those of the files that a `patch` names."""
    changed = dict(arguments)
    for key, value in arguments.items():
        if key == "path" and isinstance(value, str):
            changed[key] = change(value)
        elif key == "patch" and isinstance(value, str):
            changed[key] = re.sub(_HEADER, lambda found: found[1] + change(found[2]), value)
        elif key == "hunks" and isinstance(value, list):
            changed[key] = [with_paths(v, change) if isinstance(v, dict) else v for v in value]
    return changed
