"""The `[x]` table, and finding the bearer token."""

import os
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from harmless_hookspecs import Harness, Record, ToolError
from harmless_plumbing import netrc_entries

VARIABLE = "X_BEARER_TOKEN"


class XSettings(Record, frozen=True):
    base_url: Annotated[str, Meta(pattern=r"^https?://[^/\s]+")] = "https://api.x.com/2"
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30


def api_host(harness: Harness) -> str:
    return urlsplit(harness.settings(XSettings).base_url).hostname or ""


def find_token(harness: Harness) -> str:
    """Also has it masked, and kept from commands. Empty if there is none."""
    token = os.environ.get(VARIABLE, "").strip() or _from_netrc(harness)
    if token:
        harness.add_secret(VARIABLE, token, variable=True)
    return token


def require_token(harness: Harness) -> str:
    if not (token := find_token(harness)):
        raise ToolError(
            f"there is no token for X, so nothing was sent. The user can set {VARIABLE}, or put "
            f"`machine {api_host(harness)} password TOKEN` in ~/.netrc."
        )
    if not all("!" <= character <= "~" for character in token):
        raise ToolError("the token for X has a space or an odd character. The user must mend it.")
    return token


def _from_netrc(harness: Harness) -> str:
    path = Path(os.environ.get("NETRC") or "~/.netrc").expanduser()
    if not os.path.isfile(path):
        return ""

    # Its `default` entry is some other service's password.
    host = api_host(harness)
    ours = (entry for entry in netrc_entries(path) if entry.get("machine", "").lower() == host)
    return next((entry.get("password", "") for entry in ours), "")
