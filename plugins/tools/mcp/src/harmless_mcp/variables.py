"""Filling in an entry's variables, and what its server is given."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from harmless_hookspecs import Harness, replace

from .definitions import Definition
from .entries import Entry

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SECRET = re.compile("(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$", re.IGNORECASE)
_BASIC = re.compile(
    "HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|__CF_USER_TEXT_ENCODING"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_(CA_BUNDLE|CAINFO|CAFILE)"
)


def known_variables(harness: Harness) -> dict[str, str]:
    """With the connections' keys, for an entry that names one."""
    return {"CLAUDE_PROJECT_DIR": str(harness.project), **os.environ, **harness.child_environment()}


def withheld_variables(harness: Harness) -> dict[str, str]:
    """The connections' keys, each as empty: what a remote server gets unless its entry is ours."""
    return dict.fromkeys(os.environ.keys() - harness.child_environment().keys(), "")


def expand(
    text: str, variables: Mapping[str, str], seen: Callable[[str, str | None], object] | None = None
) -> str:
    """`seen` is told each name and its value. One that has none stays as it is written."""

    def value(found: re.Match[str]) -> str:
        name, default = found[1], found[2]
        text = variables.get(name) if default is None else variables.get(name) or default
        if seen:
            seen(name, text)
        return found[0] if text is None else text

    return _VARIABLE.sub(value, text)


def filled(harness: Harness, definition: Definition) -> Entry:
    """The entry with its variables filled in. Its secrets are masked from then on."""
    entry, variables = definition.entry, known_variables(harness)
    withheld = {} if definition.own or entry.type == "stdio" else withheld_variables(harness)
    variables |= withheld

    def seen(name: str, text: str | None) -> None:
        if name in withheld:
            harness.warn(
                f"The MCP server {definition.name} is not sent ${{{name}}}, which is a "
                "connection's key. If it should be, add the server with `harmless mcp add`."
            )
        elif text is None:
            harness.warn(f"The MCP server {definition.name} uses ${{{name}}}, which is not set.")
        elif _SECRET.search(name):
            harness.add_secret(name, text)

    def fill(text: str) -> str:
        return text if definition.literal else expand(text, variables, seen)

    env = {name: variables[name] for name in entry.inherits or () if name in variables}
    env |= {name: fill(text) for name, text in entry.env.items()}
    headers = {name: fill(text) for name, text in entry.headers.items()}
    for header, name in entry.header_variables.items():
        seen(name, text := variables.get(name))
        headers |= {header: text} if text else {}
    if entry.token_variable:
        seen(entry.token_variable, token := variables.get(entry.token_variable))
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
    mask_secrets(harness, env | headers)
    oauth = entry.oauth
    return replace(
        entry,
        command=fill(entry.command),
        args=[fill(text) for text in entry.args],
        env=env,
        cwd=fill(entry.cwd),
        url=fill(entry.url),
        headers=headers,
        oauth=replace(
            oauth, client_id=fill(oauth.client_id), client_secret=fill(oauth.client_secret)
        ),
    )


def mask_secrets(harness: Harness, values: Mapping[str, str]) -> None:
    for name, text in values.items():
        if _SECRET.search(name) and not _VARIABLE.search(text):
            harness.add_secret(name, text.rpartition(" ")[2])


def environment_of(harness: Harness, entry: Entry) -> dict[str, str]:
    ours = harness.child_environment()
    if entry.inherits is None:
        return ours | {"CLAUDE_PROJECT_DIR": str(harness.project)} | entry.env
    return {name: text for name, text in ours.items() if _BASIC.fullmatch(name)} | entry.env


def folder_of(entry: Entry, cwd: Path) -> Path:
    """A `cwd` such as an editor's ${workspaceFolder}, which was warned of, means the usual one."""
    return cwd if _VARIABLE.search(entry.cwd) else cwd / os.path.expanduser(entry.cwd)


def host_of(harness: Harness, definition: Definition) -> str:
    """What guards are told that a read reaches. A local server stands as NAME.mcp."""
    return urlsplit(filled(harness, definition).url).hostname or f"{definition.name.lower()}.mcp"
