"""Whether a name sounds secret, and whether a value looks it."""

import re
from itertools import pairwise
from typing import Literal


def _words(text: str) -> set[str]:
    return set(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NEVER_PUBLIC = ("secret", "password", "passwd", "passphrase")
_FIRM_ENDINGS = (*_NEVER_PUBLIC, "token", "apikey", "secretkey")
_FIRM_WORDS = {"pass", "pwd", "pw", "pat"}
_FIRM_KEYS = {"api", "secret", "private", "access", "signing", "encryption", "master", "license"}
_LIKELY_ENDS = {"key", "credential", "credentials", "creds", "salt", "mnemonic", "auth"}
_RUN_TOGETHER = r"(?:ssh|db|pg|sql|smtp|mail|ftp|redis|ldap|root|admin|user|key|store)(?:pass|pwd)"
# A key of these kinds names a column or an entry, unless it is random.
_LOOKUPS = _words("cache partition sort primary foreign routing hash range row shard object group")
_LOOSE_WORDS = {"key", "keys", "auth", "authorization", "credential", "credentials", "creds"}
_LOOSE_WORDS |= {"secrets", "tokens", "salt", "cookie", "session", "webhook", "bearer", "mnemonic"}
# A name that ends so tells something about a secret, and is not one.
_ABOUT = _words("""
    file files path dir folder name id ids sock socket type kind ttl expiry length size header
    prefix url uri endpoint host domain region mode method provider helper command cmd user username
    email arn algorithm version sha hash digest commit revision fingerprint
    policy hasher encoder scheme backend field label prompt timeout regex pattern strength
""")
# These tell one secret from another of its kind, as in DB_PASSWORD_PROD.
_WHICH = _words("""
    prod production prd live stage staging stg dev development test qa uat ci local old new previous
    next primary secondary replica backup ro rw readonly admin root app eu us value plain b base v
""")
_IN_PROGRAMS = _words("my app api db key id user name secret token jwt auth session cache csrf")
_PUBLIC = {"public", "pub", "publishable"}
_USUAL = _words("""
    true false yes no on off none null nil undefined required optional default local dev development
    test testing root admin user guest pass passwd password secret token postgres postgresql mysql
    mariadb mongo redis minio minioadmin rabbitmq elastic docker ollama lm-studio empty unused
    not-needed x-oauth-basic
""")
_REFERENCE = re.compile(
    r"^(?:\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|\{\{|\{[\w.]*\}$|%[(s]|#\{|<.*>$|`.*`$|op://)"
    r"|^(.)\1*$|\[masked:|%5Bmasked"
)
_FILLER = re.compile(
    r"(?i)x{6}|\*{4}|\.\.\.|example(?![a-z])|examplekey|placeholder|redacted|(?<![a-z])your[-_ ]"
    r"|change[-_ ]?(?:me|it|this)|replace[-_ ]?(?:me|with)"
)
_KINDS = bytes(
    ord("a" if chr(n).islower() else "A" if chr(n).isupper() else "0" if chr(n).isdigit() else " ")
    for n in range(256)
)

Sound = Literal["firm", "likely", "loose", "plain", "harmless"]


def sound_of(name: str) -> Sound:
    """DB_PASSWORD is firm, MAPS_KEY likely, SESSION loose, PORT plain and TOKEN_FILE harmless."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or name in ("PWD", "OLDPWD"):
        return "harmless"
    while words[1:] and words[-1] in _WHICH and words[-2:] != ["key", "base"]:
        words.pop()
    last = words[-1]
    if last.endswith(_NEVER_PUBLIC) or re.search(f"{_RUN_TOGETHER}$", last):
        return "firm"
    if words[-2:] == ["webhook", "url"] or (last == "key" and _LOOKUPS.intersection(words[-2:])):
        return "loose"
    if last in _ABOUT or _PUBLIC.intersection(words):
        return "harmless"
    keys = [first for first, second in pairwise(words) if second == "key" and first in _FIRM_KEYS]
    if last.endswith(_FIRM_ENDINGS) or last in _FIRM_WORDS or (keys and last in ("key", "base")):
        return "firm"
    if keys or last in _LIKELY_ENDS or any(word.endswith(_FIRM_ENDINGS) for word in words):
        return "likely"
    if any(word in _LOOSE_WORDS or word in _FIRM_WORDS for word in words):
        return "loose"
    return "plain"


def is_placeholder(value: str, *, named: bool = False) -> bool:
    """Whether it stands for a secret, or is a default that everyone knows.

    What a setting has `named` as a secret may be one even with `example` in it.
    """
    if len(value) < 4 or value.lower() in _USUAL or _REFERENCE.search(value):
        return True
    return bool(_FILLER.search(value)) and not (named and re.search(r"\d", value))


def is_distinctive(value: str) -> bool:
    """Whether it is unlikely to turn up in text that has nothing to do with it."""
    plain = value.isdigit() or re.fullmatch("[A-Z]?[a-z]+|[A-Z]+", value)
    return len(value) >= (12 if plain else 8)


def is_identifier(value: str) -> bool:
    """Whether source code may well have it as a name, as it may `user_id` or `dev-secret`."""
    if len(value) > 24 or not re.fullmatch(r"[A-Za-z]++\d?(?:[_.-][A-Za-z]++\d?)*", value):
        return False
    words = [word.lower() for word in _WORD.findall(value)]
    if looks_random(value) or not words[1:]:
        return False
    return "_" in value or any(word in _IN_PROGRAMS or word in _USUAL for word in words)


def looks_random(value: str) -> bool:
    """Whether letters, capitals and digits alternate in it more than they do in names."""
    kinds = value.encode("ascii", "replace").translate(_KINDS)
    for part in kinds.split():
        digits = part.count(b"0")
        changes = sum(map(part.count, (b"a0", b"0a", b"A0", b"0A", b"aA")))
        if len(part) >= 12 and changes >= (max(3, len(part) // 10) if digits else len(part) / 4.5):
            return True
    return re.fullmatch(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", value) is not None
