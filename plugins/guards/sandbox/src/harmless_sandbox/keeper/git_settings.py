"""Whether a change to a repository's configuration is of the everyday kind, and runs nothing."""

import re

_SECTION = re.compile(r'\[([a-z]+)(?: "([^"\\]*)")?\]', re.IGNORECASE)
_ENTRY = re.compile(r"([a-z][a-z0-9-]*) *= *(.*)", re.IGNORECASE)
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|symlinks|ignorecase"
    r"|precomposeunicode|autocrlf|eol|quotepath)|extensions\.(objectformat|refstorage)"
    r"|user\.(name|email)|init\.defaultbranch|pull\.(rebase|ff)|push\.(default|autosetupremote)"
    r"|branch\.(merge|rebase|description|vscode-merge-base)|remote\.(fetch|tagopt)|advice\..*"
    r"|(commit|tag)\.gpgsign|core\.sparsecheckout(cone)?|index\.sparse|extensions\.worktreeconfig"
    r"|merge\.(ff|conflictstyle)|rebase\.auto(stash|squash)|fetch\.prune|gc\.auto|color\..*"
)
# A push to a folder would run that folder's hooks.
_ON_A_SERVER = re.compile(r"(https?://|ssh://|git://|\w+@)\w[^\s\"]*")

_Entry = tuple[str, str, str]
"""The key, the name of its remote or branch, and the value."""


def objection(old: bytes, new: bytes) -> str | None:
    """What makes the change more than that, if anything."""
    if any(re.search(rb"\\\r?\n|\r[^\n]|\0", text) for text in (old, new)):
        return "a value that spans lines"
    before, after = _entries(old), _entries(new)
    had_url = {name for key, name, _ in before if key == "remote.url"}
    remotes = {".", *(name for key, name, _ in after if key == "remote.url")}
    for entry in sorted(before ^ after):
        key, name, value = entry
        if key == "remote.url":
            fine = entry in after and name not in had_url and bool(_ON_A_SERVER.fullmatch(value))
        elif key == "branch.remote":
            fine = entry in before or value in remotes
        else:
            fine = bool(_HARMLESS.fullmatch(key))
        if not fine:
            return key
    return None


def with_logins(new: bytes, shown: bytes, real: bytes) -> bytes:
    """Undo in an edited stand-in what was done to make it. Empty if that cannot be done."""
    before, lines = shown.splitlines(keepends=True), new.splitlines(keepends=True)
    if len(before) != len(originals := real.splitlines(keepends=True)):
        return b""
    for line in {line for at, line in enumerate(before) if line != originals[at]}:
        theirs = [original for at, original in enumerate(originals) if before[at] == line]
        places = [at for at, each in enumerate(new.splitlines(keepends=True)) if each == line]
        if len(places) != len(theirs):
            return b""
        for at, original in zip(places, theirs, strict=True):
            lines[at] = original
    return b"".join(lines)


def _entries(text: bytes) -> set[_Entry]:
    """A line that is not in git's own plain style is its own key, which is never harmless."""
    entries, section, name = set(), "", ""
    for line in filter(None, (line.strip(" \t\r") for line in text.decode("latin-1").split("\n"))):
        if header := _SECTION.fullmatch(line):
            section, name = header[1].lower(), header[2] or ""
        elif line[0] == "[":
            section, name = line, ""
            entries.add((line, "", ""))
        elif entry := _ENTRY.fullmatch(line):
            entries.add((f"{section}.{entry[1].lower()}", name, entry[2]))
        elif line[0] not in "#;":
            entries.add((f"{line} in {section}", name, ""))
    return entries
