"""A command's options and operands, whatever their order and however they are spelt."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .subcommands import operands

SHELL = r"(?:ba|da|k|z|a)?sh"
INTERPRETER = re.compile(
    rf"{SHELL}|source|\.|fish|pwsh|(?:python|pypy|perl|ruby|php|lua)[\d.]*|node|nodejs|deno|bun|"
    r"tsx|ts-node|rscript|osascript|java|swift|tclsh"
)

# Commas join the names of one option. A final `=` says that it takes a value, and `A:B+C` that A
# stands for both B and C.
_OWNERS = "--recursive,-R"
_CONTAINERS = "--force,-f --all,-a --volumes,-v"
_INSTALL = "--global,-g --force,-f --save-dev,-D"
_PIP = "--upgrade,-U --editable,-e= --requirement,-r= --index-url,-i= --yes,-y --user"
_KNOWN = {
    "git push": "--force,-f,--force-with-lease --delete,-d --mirror:--mirror+--force --dry-run,-n "
    "--set-upstream,-u --all,--branches --push-option,-o= --repo=",
    "git commit": "--no-verify,-n --all,-a --message,-m= --file,-F= --reuse-message,-C= "
    "--reedit-message,-c= --template,-t= --signoff,-s --author= --date= --allow-empty",
    "git merge": "--message,-m= --strategy,-s= --strategy-option,-X= --no-ff --ff",
    "git add": "--all,-A --force,-f --update,-u --patch,-p",
    "git branch": "--delete,-d --force,-f --move,-m -D:--delete+--force -M:--move+--force",
    "git tag": "--delete,-d --force,-f --message,-m=",
    "git checkout": "--force,-f -b= -B=",
    "git switch": "--force,-f,--discard-changes --create,-c= --force-create,-C=",
    "git restore": "--staged,-S --worktree,-W --source,-s=",
    "git clean": "--force,-f --dry-run,-n --exclude,-e=",
    "git rebase": "--interactive,-i --exec,-x=",
    "git stash": "--include-untracked,-u --all,-a --message,-m=",
    **dict.fromkeys(("git rm", "git mv", "git fetch", "git worktree"), "--force,-f"),
    "rm": "--recursive,-r,-R --force,-f --dir,-d",
    "cp": "--recursive,-r,-R --force,-f --archive,-a:--archive+--recursive",
    "mv": "--force,-f",
    "ln": "--symbolic,-s --force,-f",
    **dict.fromkeys(("chmod", "chown", "chgrp"), _OWNERS),
    "sed": "--in-place,-i --expression,-e=",
    **dict.fromkeys(("kill", "pkill", "killall"), "-9,-KILL,-SIGKILL"),
    "curl": "--request,-X= --data,-d,--data-raw,--data-binary,--data-urlencode,--json= --form,-F= "
    "--upload-file,-T= --output,-o= --header,-H= --user,-u= --insecure,-k --location,-L",
    "rsync": "--delete,--del,--delete-before,--delete-during,--delete-after --recursive,-r",
    **dict.fromkeys(("docker", "podman", "docker-compose"), _CONTAINERS),
    "docker run": "--volume,-v= --env,-e= --publish,-p= --user,-u= --network,--net=",
    "kubectl": "--namespace,-n= --all-namespaces,-A --filename,-f= --all",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _INSTALL),
    **dict.fromkeys(("pip", "pip3"), _PIP),
    **dict.fromkeys(("apt", "apt-get"), "--yes,-y,--assume-yes"),
    "gh api": "--method,-X= --field,-F= --raw-field,-f= --header,-H=",
    "gh pr": "--delete-branch,-d --title,-t= --body,-b=",
}
_SUBCOMMANDS = {
    "npm": {"i": "install", "add": "install", "rm": "uninstall", "remove": "uninstall"},
    "pnpm": {"i": "install", "rm": "remove", "uninstall": "remove"},
    "git": {"stage": "add"},
}
_ONE_DASH = ("find", "terraform", "tofu", "go", "java", "gcc", "clang", "ffmpeg", "xcodebuild")
"""Their long options have one dash, so letters are never bundled."""
_LONGEST_BUNDLE = 5


class Operand(NamedTuple):
    at: int
    spellings: tuple[str, ...]
    """As it was written, and then what else it is known by."""
    after_option: bool = False
    """It may be that option's value."""


class Reading(NamedTuple):
    options: dict[str, int]
    """Each by its main name, with the position of its word."""
    operands: list[Operand]
    values: list[Operand]
    """Those that are known to belong to an option."""
    ended: int
    """From this position on, no word is an option."""
    names: dict[str, tuple[str, ...]]
    """The options that the program is known to have, each with what it stands for."""


def read_arguments(program: str, words: Sequence[str], launches: bool = False) -> Reading:
    """`words` start with the program."""
    rest = operands(program, tuple(words))
    first = rest[0] if rest else ""
    names, valued = _table(_KNOWN.get(f"{program} {first}") or _KNOWN.get(program, ""))
    # What follows a script, or a wrapper's program, is not for this program.
    stops = launches or bool(INTERPRETER.fullmatch(program))
    options: dict[str, int] = {}
    found: list[Operand] = []
    values: list[Operand] = []
    # Git's own options are not those of its subcommand.
    start = len(words) - len(rest) if program == "git" else 1
    ended, follows, wanted = len(words), False, False
    for at, word in list(enumerate(words))[start:]:
        is_option = at < ended and word[:1] == "-" and word != "-"
        if wanted:
            values.append(Operand(at, (word,)))
            follows = wanted = False
        elif is_option and word == "--":
            ended, follows = at, False
        elif is_option:
            given, value = _split(program, word, names, valued)
            options |= {main: at for name in given for main in names.get(name, (name,))}
            values += [] if value is None else [Operand(at, (value,))]
            follows, wanted = value is None, value is None and given[-1] in valued
        else:
            spellings = [word, *([] if found else [_SUBCOMMANDS.get(program, {}).get(word, word)])]
            if (program, first) == ("git", "push") and found:
                spellings += [word.lstrip("+"), re.sub(r"^\+?(.*:)?(refs/heads/)?", "", word)]
                implied = {"--force": word[:1] == "+", "--delete": word.lstrip("+")[:1] == ":"}
                options |= {name: at for name, holds in implied.items() if holds}
            found.append(Operand(at, tuple(spellings), follows))
            ended, follows = min(ended, at) if stops else ended, False
    return Reading(options, found, values, ended, names)


def _split(
    program: str, word: str, names: dict[str, tuple[str, ...]], valued: frozenset[str]
) -> tuple[list[str], str | None]:
    """The options in a word, and the value that is attached to the last."""
    name, equals, value = word.partition("=")
    if program in _ONE_DASH:
        return [f"-{name.lstrip('-')}"], value if equals else None
    if name in names or name.startswith("--"):
        longer = [other for other in names if other.startswith(name) and name not in names]
        return longer or [name], value if equals else None
    if "*" in word or not (names or re.fullmatch(rf"-[A-Za-z]{{1,{_LONGEST_BUNDLE}}}", word)):
        return [name], value if equals else None
    letters = []
    for at, letter in enumerate(word[1:], 2):
        letters.append(f"-{letter}")
        if letters[-1] in valued:
            return letters, word[at:] or None
    return letters, None


@cache
def _table(text: str) -> tuple[dict[str, tuple[str, ...]], frozenset[str]]:
    names: dict[str, tuple[str, ...]] = {}
    valued: set[str] = set()
    for entry in text.split():
        spelt, _, meant = entry.rstrip("=").partition(":")
        spellings = spelt.split(",")
        names |= dict.fromkeys(spellings, tuple(meant.split("+") if meant else spellings[:1]))
        valued.update(spellings if entry.endswith("=") else ())
    return names, frozenset(valued)
