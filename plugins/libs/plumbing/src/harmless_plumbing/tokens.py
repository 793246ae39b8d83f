"""A service's token, and where it may be sent."""

import os
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Harness

EncryptedOrLocalUrl = Annotated[
    str, Meta(pattern=r"^(https://[^/\s]+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/|$))")
]


def secret_variable(harness: Harness, name: str) -> str:
    """Its value, or "". From now on it is masked, and no command inherits it."""
    if token := os.environ.get(name, "").strip():
        harness.add_secret(name, token, variable=True)
    return token
