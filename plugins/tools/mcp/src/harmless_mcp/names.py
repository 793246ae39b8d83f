"""The names of servers and their tools, as vendors accept them."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

_LONGEST = 64
_LONGEST_SERVER = 40


def server_name(written: str) -> str:
    # Two underscores end a server's name, so a rule for one server could cover another.
    name = re.sub(r"[^A-Za-z0-9-]+", "_", written).strip("_")
    return name if 0 < len(name) <= _LONGEST_SERVER else _marked(name, written, _LONGEST_SERVER)


def public_names(server: str, written: Collection[str]) -> dict[str, str]:
    """`mcp__SERVER__NAME` for each name, whatever order they come in."""
    plain = {name: f"mcp__{server}__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}" for name in written}
    uses = Counter(plain.values())
    return {
        name: made
        if len(made) <= _LONGEST and (uses[made] == 1 or made == f"mcp__{server}__{name}")
        else _marked(made, name, _LONGEST)
        for name, made in plain.items()
    }


def _marked(name: str, written: str, longest: int) -> str:
    mark = hashlib.sha256(written.encode(errors="replace")).hexdigest()[:8]
    return f"{name[: longest - 9]}-{mark}"
