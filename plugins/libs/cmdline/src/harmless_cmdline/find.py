"""`find`, whose arguments are a language of their own."""

import re

from .expansion import Arg, spread
from .findings import FIND_WORDS
from .options import Verdict
from .syntax import set_of

_FLAGS = set_of(
    "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -true -false -empty -depth "
    "-xdev -mount -readable -writable -executable -nouser -nogroup -daystart -noleaf -nowarn "
    "-ignore_readdir_race"
)
_VALUED = set_of(
    "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname "
    "-type -xtype -size -perm -user -group -uid -gid -links -inum -maxdepth -mindepth -mtime "
    "-mmin -atime -amin -ctime -cmin -used -fstype -printf -newermt -newerat -newerct"
)
_COMPARED = frozenset({"-newer", "-anewer", "-cnewer", "-samefile"})
_WRITTEN = frozenset({"-fprint", "-fprint0", "-fprintf", "-fls"})
_RUNNERS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})


def find(args: list[Arg], verdict: Verdict) -> tuple[list[list[Arg]], bool]:
    """Returns the commands that it runs, and whether it runs them in other folders."""
    if any(re.match(r"[-(!;+]", match) for arg in args for match in arg.matches):
        verdict.doubt("find is given a file name that looks like an action")
    if any(not arg.known and arg.splits for arg in args):
        verdict.doubt(FIND_WORDS)
    index = 0
    while index < len(args) and args[index].text in ("-H", "-P", "-L", "-E"):
        verdict.safe &= args[index].text != "-L"
        index += 1
    start = index
    while index < len(args) and not re.match(r"-.|[(!]$", args[index].text):
        index += 1
    roots = spread(args[start:index]) or [Arg(".")]
    for root in roots:
        verdict.touch(root, "look")
    commands, elsewhere, rest = [], False, iter(args[index:])
    for arg in rest:
        name = arg.text if arg.known else ""
        if name in _RUNNERS:
            verdict.safe = False
            elsewhere |= name.endswith("dir")
            command: list[Arg] = []
            for word in rest:
                if word.text == ";" or (word.text == "+" and command and command[-1].text == "{}"):
                    break
                command.append(Arg(word.text, False) if "{}" in word.text else word)
            commands += [command] if command else []
        elif name in _VALUED:
            value = next(rest, Arg(""))
            verdict.safe &= len(value.matches) < 2
        elif name in _COMPARED or name in _WRITTEN:
            for path in spread([next(rest, Arg(""))]):
                verdict.touch(path, "write" if name in _WRITTEN else "look")
        elif name == "-delete":
            for root in roots:
                verdict.touch(root, "write")
        elif name not in _FLAGS:
            verdict.safe = False
    return commands, elsewhere
