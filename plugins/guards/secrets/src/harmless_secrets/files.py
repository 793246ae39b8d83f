"""Files that hold secrets beside other things, and the copies that commands get instead."""

import os
import re
import stat
from contextlib import suppress
from typing import Literal
from urllib.parse import quote

from harmless_hookspecs import Value

from .judging import is_placeholder, looks_random, sound_of
from .shapes import find_shapes, masked
from .values import Secret, secrets_in_file

Kind = Literal["env", "registry", "start-up"]

_LARGEST = 1_000_000
_ENV_NAME = re.compile(
    r"\.env(?:rc)?(?:[._-].*)?|.*\.env(?:\.\w+)?|\.flaskenv|\.dev\.vars(?:\..*)?|\.secrets"
    r"|.*\.tfvars|\.?(?:secrets|credentials)\.(?:toml|ya?ml|json)",
    re.DOTALL,
)
_TEMPLATE_WORDS = ("example", "sample", "template", "dist", "defaults", "tpl", "tmpl", "schema")
_NOT_SETTINGS = (*_TEMPLATE_WORDS, "js", "cjs", "mjs", "ts", "py", "rb", "go", "md", "rst", "swp")
_REGISTRY_NAMES = {".npmrc", ".yarnrc", ".yarnrc.yml", "pip.conf", ".pypirc", ".netrc"}
_URL_USER = r"(?<=://)([^\s/:@\"']*)(?::([^\s/\"']*))?@"
_CREDENTIALS = (
    r"""(?m)^[ \t#;]*+["']?(?P<name>[^\s="']+?)["']?(?:[ \t]*=|:[ \t]|(?<=["'])[ \t])[ \t]*"""
    r"""["']?(?P<value>[^\r\n]*?)["']?[ \t]*(?:\r?\n|\Z)""",
    r"<(?P<name>password|passphrase)>(?P<value>[^<]*)</\w+>",
    r"""<add\s+key="(?P<name>\w*Password)"\s+value="(?P<value>[^"]*)"\s*/>""",
    r"(?<!\S)(?P<name>password)[ \t]+(?P<value>[^\s=]\S*)",
)


class Holding(Value, frozen=True):
    """What one file holds."""

    secrets: tuple[Secret, ...] = ()
    stand_in: bytes | None = None
    """None if the file can be read as it is."""


def kind_of(name: str) -> Kind | None:
    name = name.lower()
    if name in _REGISTRY_NAMES:
        return "registry"
    if _ENV_NAME.fullmatch(name):
        words = re.split("[._-]", name)
        if words[-1] not in _NOT_SETTINGS and not set(words).intersection(_TEMPLATE_WORDS):
            return "env"
    return None


def examine(path: str, kind: Kind) -> Holding:
    text = read_text(path)
    if kind == "registry":
        secrets, copy = _without_credentials(text)
    else:
        published = _in_templates(path) if kind == "env" else set()
        found = secrets_in_file(text, wary=kind == "env")
        secrets = [each for each in found if (each.name, each.value) not in published]
        copy = _with_masks(text, secrets)
    spans = find_shapes(copy)
    secrets += [Secret(name, copy[start:end]) for start, end, name in spans]
    if not secrets:
        return Holding()
    return Holding(tuple(secrets), masked(copy, spans).encode(errors="surrogateescape"))


def read_text(path: str) -> str:
    """Empty for what cannot be read, as a command could not read it either."""
    with suppress(OSError):
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                data = file.read(_LARGEST)
            # As PowerShell's `>` writes it.
            if data.startswith((b"\xff\xfe", b"\xfe\xff")):
                return data.decode("utf-16", "replace")
            return data.decode(errors="surrogateescape")
    return ""


def _in_templates(path: str) -> set[tuple[str, str]]:
    """A value that was copied from the project's own example is known to all who can read that."""
    folder = os.path.dirname(path)
    texts = [read_text(f"{folder}/.env.{word}") for word in _TEMPLATE_WORDS[:4]]
    return {
        (name, value)
        for text in texts
        for name, value in ((each.name, each.value) for each in secrets_in_file(text, wary=True))
        if not looks_random(value)
    }


def _with_masks(text: str, secrets: list[Secret]) -> str:
    for secret in sorted(secrets, key=lambda each: -each.start):
        mask = f"[masked:{secret.name}]"
        # A program that parses the address would take a bracket for the start of a host.
        mask = quote(mask) if secret.in_url else mask
        text = text[: secret.start] + mask + text[secret.start + len(secret.value) :]
    return text


def _without_credentials(text: str) -> tuple[list[Secret], str]:
    """A registry refuses a wrong password where it would serve a client that gave none."""
    secrets = []

    def drop_setting(found: re.Match[str]) -> str:
        name, value = re.split("[:/]", found["name"])[-1], found["value"]
        header = name.lower() == "extraheader" and "authorization" in value.lower()
        login = name.startswith("BUNDLE_") and "__" in name and re.fullmatch(r"\S+:[^/\s]+", value)
        firm = name in ("_auth", "npmAuthIdent") or sound_of(name) == "firm"
        if not (header or login or firm) or is_placeholder(value, named=True):
            return found[0]
        secrets.append(Secret(name, value.rpartition(" ")[2]))
        return ""

    def drop_user(found: re.Match[str]) -> str:
        secret = found[2] or (found[1] if looks_random(found[1]) else "")
        if is_placeholder(secret, named=True):
            return found[0]
        secrets.append(Secret("password", secret, in_url=True))
        return ""

    for pattern in _CREDENTIALS:
        text = re.sub(pattern, drop_setting, text)
    return secrets, re.sub(_URL_USER, drop_user, text)
