"""The secrets among named values, in the environment and in files of settings."""

import os
import re
from collections.abc import Iterator

from harmless_hookspecs import Value

from .shapes import find_shapes, is_distinctive, is_placeholder, looks_random, sound_of

_USER = r"://([^\s/:@]*)(?::([^\s/]*|[^\s@]*?))?@(?![^\s/?#,]*@)"
_PARAMETER = r"(?:^|[?&;, ])([A-Za-z_][\w.-]*+)=([^\s&;,\"']+)"
_PATH = r"(?:~|\.\.?|\$\{?\w+\}?)?(?:/[\w.@ -]+)+/?|[\w./-]+\.(?:pem|key|json|txt|p12)"
# In .env, shell, fish, INI, TOML, YAML and JSON files. A line that is commented out counts too.
_ASSIGNMENT = r"""(?mx)
    (?: ^[ \t\ufeff\#;]*+ (?:-[ ])? | (?<=[{,;])[ ]*+(?=["']|export) | (?<=&&)[ ]*+ )
    (?: (?:export|declare|typeset|readonly|local) (?:[ \t]+-\w+)* [ \t]+ )?
    (?: ["']? (?P<name>[A-Za-z_][\w.-]*+) (?: (?P<json>"[ \t]*+:) | ["']?[ \t]*+(?:=|:(?!//)) )
      | (?:set|setenv) (?:[ \t]+-[\w-]+)* [ \t]+ (?P<set>\w+) [ \t] )
    [ \t]*+
    (?: "(?P<double>(?:[^"\\]|\\.){0,20000}+)" | '(?P<single>[^']{0,20000}+)'
      | (?P<bare>[^\s{\[] (?(json) [^\s,}]*+ | (?:[ \t]*+(?:[^\s\#]|(?<!\s)\#))*+ )) )
"""
BLANK = r"[ \t\xa0\u2000-\u200b\u202f\u205f\u3000]"
"""Text that was pasted from a page or a chat may have any of these for a space."""


class Secret(Value, frozen=True):
    name: str
    value: str
    start: int = 0
    """Where it lies in the text that it came from."""
    in_url: bool = False


def secrets_in_value(name: str, value: str, *, wary: bool = False) -> list[Secret]:
    """The secret parts. When `wary`, a random value needs no telling name."""
    sound = sound_of(name)
    parts = list(_in_connection_string(name, value))
    if parts and ("://" in value or sound != "firm"):
        return parts
    if (is_placeholder(value, named=True) and "\n" not in value) or value.upper() == name.upper():
        return []
    if sound == "firm":
        whole = not _is_path(value)
    elif sound == "likely":
        password = "passw" in name.lower() and len(value) >= 6 and not value.isdigit()
        whole = (password or is_distinctive(value)) and not ("://" in value or _is_path(value))
    elif sound == "loose" or (wary and sound == "plain" and len(value) >= 20):
        address = "://" in value and "webhook" not in name.lower()
        whole = looks_random(value) and not (address or _is_path(value))
    else:
        whole = False
    if whole:
        return [Secret(name, value)]
    # A path may hold a long random name, and nothing else is worth the time of the search.
    if len(value) < 20 or value.startswith("/"):
        return []
    return [Secret(name, value[start:end], start) for start, end, _ in find_shapes(value)]


def secrets_in_file(text: str, *, wary: bool = False) -> Iterator[Secret]:
    for name, value, start in assignments(text):
        for part in secrets_in_value(name, value, wary=wary):
            yield Secret(name, part.value, start + part.start, part.in_url)


def assignments(text: str) -> Iterator[tuple[str, str, int]]:
    """Each name, with its value and where that starts."""
    for found in re.finditer(_ASSIGNMENT, re.sub(BLANK, " ", text).replace("\r", "\n")):
        start, end = found.span(found.lastgroup or "")
        yield found["name"] or found["set"], text[start:end], start


def _in_connection_string(name: str, value: str) -> Iterator[Secret]:
    for found in re.finditer(_USER, value) if "@" in value else ():
        if found[2] and not is_placeholder(found[2], named=True):
            yield Secret(name, found[2], found.start(2), in_url=True)
        elif looks_random(found[1]) and not is_placeholder(found[1]):
            yield Secret(name, found[1], found.start(1), in_url=True)
    for found in re.finditer(_PARAMETER, value) if "=" in value.rstrip("=") else ():
        sound = "loose" if found[1] == "sig" else sound_of(found[1])
        secret = sound == "firm" or (sound in ("likely", "loose") and looks_random(found[2]))
        if secret and not (is_placeholder(found[2], named=True) or _is_path(found[2])):
            own = name if is_distinctive(found[2]) else found[1]
            yield Secret(own, found[2], found.start(2))


def _is_path(value: str) -> bool:
    # A secret in base64 may start with a slash too.
    return bool(re.fullmatch(_PATH, value)) and (not looks_random(value) or os.path.exists(value))
