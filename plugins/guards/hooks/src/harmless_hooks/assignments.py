"""Reading the plain assignments of a CLAUDE_ENV_FILE, with no shell.

A hook may copy a project's `.env` there, so its text is not the user's word.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from harmless_assets import repository
from harmless_hookspecs import Session, is_inside, workspace_folders

_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_VARIABLE = rf"\$(?:{_NAME}|\{{{_NAME}(?::?-)?\}})"
_PIECE = rf"""[^\s'"\\$`;&|<>()]++|'[^']*+'|"(?:[^"\\$`]|\\.|{_VARIABLE})*+"|\\.|{_VARIABLE}"""
_ASSIGNMENT = rf"({_NAME})=((?:{_PIECE})*+)"
_STATEMENT = re.compile(
    rf"\s*+(?:#[^\n]*+|(?:(?:(?:export|declare -x)[ \t]+)?(?P<set>(?:{_ASSIGNMENT}[ \t]*+)++)"
    rf"|unset[ \t]+(?P<unset>(?:{_NAME}[ \t]*+)++))(?:;|(?:#[^\n]*+)?(?=\n|\Z))"
    # What is indented under other code may hang on a condition.
    r"|(?P<other>[^\n]++(?:\n[ \t][^\n]*+)*+))",
    re.DOTALL,
)
# Those that tell programs what to load or start, where their settings are, or where to connect.
_STEERS = re.compile(
    r"(?i)(?:LD|DYLD|GLIBC|GCONV|MALLOC|GIT|GH|GREP|SSH|SSL|XDG|NPM|YARN|PIP|UV|CARGO|DOCKER)_.*"
    r"|(?:BASH|PYTHON|PERL|RUBY|RUSTC|LUA|PHP|LESS|MAN|MAKE|HARMLESS|INSIDE_|OPENSSL|GNUPG).*"
    r"|.*(?:PATH|HOME|OPTS?|OPTIONS|FLAGS|PAGER|EDITOR|SHELL|ASKPASS|CMD|COMMAND|PROXY|PROG|RC)"
    r"|.*(?:CONFIG|PRELOAD|PLUGIN|CA_BUNDLE|CA_CERTS|IGNORE).*"
    r"|ENV|IFS|PS\d|PWD|ZDOTDIR|TMPDIR|VISUAL|BROWSER|CC|CXX|LD|MAGIC|POSIXLY_CORRECT|VIRTUAL_ENV"
    r"|(?:RUSTUP|(?:PY|RB|NOD)ENV|NODE_TLS)_.*|GO(?:ENV|ROOT|TOOLCHAIN)|.*(?:ENDPOINT|BASE_URL).*"
)
# Under another name, a secret would not be withheld from commands.
_MAY_BE_COPIED = r"PATH|HOME|PWD|USER|TMPDIR|CLAUDE_(?:PROJECT_DIR|PLUGIN_(?:ROOT|DATA))"
_COMPOUND = r"(?s)(?:if|case|for|while|until|select|function)\b.*|.*(?:<<|[({]\s*(?:\n|\Z)).*"


def read_plainly(
    session: Session, text: str, before: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The variables after its harmless statements, and a name for each of the others."""
    after, left = dict(before), []
    assigned: set[str] = set()
    for found in _STATEMENT.finditer(text):
        if found["other"]:  # By its number, since it may be part of a secret.
            left.append(f"line {text.count(chr(10), 0, found.start('other')) + 1}")
            if re.fullmatch(_COMPOUND, found["other"]):
                left[-1] += " and all after it"
                break
        for name in (found["unset"] or "").split():
            if _STEERS.fullmatch(name):
                left.append(name)
            else:
                after.pop(name, None)
        for name, written in re.findall(_ASSIGNMENT, found["set"] or "", re.DOTALL):
            value = _value(written, after)
            used = {each.strip("${:-}") for each in re.findall(_VARIABLE, written)}
            copies_secret = any(
                session.harness.scrub(after[each]) != after[each]
                or not (each in (name, *assigned) or re.fullmatch(_MAY_BE_COPIED, each))
                for each in used & after.keys()
            )
            mask_if_secret(session, name, value)
            if copies_secret or "\0" in value or _steers(session, name, value, after):
                left.append(name)
            else:
                after[name] = value
                assigned.update([name] * (name not in used))
    return after, left


def mask_if_secret(session: Session, name: str, value: str) -> None:
    scrub = session.harness.scrub
    if scrub(value) == value and scrub(line := f"{name}={value}") != line:
        session.harness.add_secret(name, value)


def new_folders(before: str | None, after: str) -> list[str]:
    old = (before or "").split(os.pathsep) if before else ()
    return [folder for folder in after.split(os.pathsep) if folder not in old]


def within_reach(folders: Iterable[str], workspace: Sequence[Path]) -> list[str]:
    """Those that lie in the workspace, or might after a `cd`."""
    return [
        folder
        for folder in folders
        if not os.path.isabs(folder)
        or re.match(r"/+(?:proc|dev)\b|.*/\.\.?(?:/|\Z)", folder)
        or is_inside(os.path.normpath(folder), workspace)
        or is_inside(os.path.realpath(folder), workspace)
    ]


def reach_of(session: Session) -> list[Path]:
    project = session.harness.project
    return [repository(project), project, *workspace_folders(session)]


def _steers(session: Session, name: str, value: str, known: Mapping[str, str]) -> bool:
    if name == "PATH":
        added = new_folders(known.get(name), value)
        return bool(within_reach(added, reach_of(session)))
    # No list has every variable that can name a program.
    folders = reach_of(session)
    leads_in = (
        value.startswith("/") and Path(value) not in folders and within_reach([value], folders)
    )
    return value != known.get(name) and bool(leads_in or _STEERS.fullmatch(name))


def _value(written: str, known: Mapping[str, str]) -> str:
    def fill(found: re.Match[str]) -> str:
        return found[1].strip("\n") if found[1] else known.get(found[0].strip("${:-}"), "")

    def piece(found: re.Match[str]) -> str:
        text = found[0]
        if text[0] == "'":
            return text[1:-1]
        if text[0] == '"':
            return re.sub(rf'\\([\\"$`\n])|{_VARIABLE}', fill, text[1:-1])
        if text[0] in "\\$":
            return re.sub(rf"(?s)\\(.)|{_VARIABLE}", fill, text)
        tilde = r"(?<![^:])~(?![^/:])" if found.start() == 0 else r"(?<=:)~(?![^/:])"
        return re.sub(tilde, lambda _: known.get("HOME", "~"), text)

    return re.sub(_PIECE, piece, written, flags=re.DOTALL)
