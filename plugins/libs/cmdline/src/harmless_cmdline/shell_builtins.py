"""The builtins that change the shell's own state, or that evaluate their arguments."""

import os
import re
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from .expansion import Arg, Expander, spread
from .findings import PRINTF_WORD, TEST_NAME, TEST_WORDS
from .options import Verdict, parse
from .state import State, is_harmless, union
from .wrappers import names_stream

if TYPE_CHECKING:
    from .commands import Outcome, Runner

DECLARERS = frozenset({"export", "declare", "typeset", "local", "readonly"})
_JUMPS = frozenset({"break", "continue", "return"})
_READERS = frozenset({"read", "mapfile", "readarray", "getopts", "unset", "wait"})
_REDEFINERS = frozenset({"alias", "enable", "hash", "bind", "complete", "compgen", "fc", "jobs"})
_OTHERS = "cd pushd popd eval trap source . set shopt shift exit let printf test [ :"
NAMES = DECLARERS | _JUMPS | _READERS | _REDEFINERS | frozenset(_OTHERS.split())
KEEPERS = (NAMES - {"read", "cd", "printf", "test", "["}) | {"command", "builtin", "exec", "times"}
"""After these, the assignments that came before them may last."""

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_SAFE_SET = re.compile(r"([-+](?=\w)[euxvE]*(o (pipefail|errexit|nounset|xtrace))?( |$))*")
_FILE_TESTS = re.compile(r"-[abcdefghkprsuwxGLNOS]")
_COMPARISONS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
_INFIX = _COMPARISONS | {"=", "==", "!=", "=~", "<", ">"}
_VARIABLE_OPTIONS = {
    "read": "-rse -adinNptu=",
    "mapfile": "-t -dnOsu=",
    "readarray": "-t -dnOsu=",
    "unset": "-v -f!",
    "wait": "-nf",
    "getopts": "",
}


class Result(NamedTuple):
    verdict: Verdict
    outcome: "Outcome | None" = None


def seen_by(name: str, state: State) -> State:
    if name != "read":
        return state
    return state._replace(variables=tuple(each for each in state.variables if each != "IFS"))


def run(args: list[Arg], expander: Expander, runner: "Runner") -> Result:
    name, rest, state = args[0].text, args[1:], expander.state
    verdict = Verdict(state.cwd)
    if name in ("cd", "pushd", "popd"):
        return Result(verdict, _cd(name, rest, state, verdict, runner.disk_changed))
    if name in DECLARERS:
        _declare(name, rest, expander, verdict)
    elif name in _READERS:
        _read(name, rest, expander, verdict)
    elif name in ("test", "["):
        _test(spread(rest[:-1] if name == "[" else rest), verdict)
    elif name in _JUMPS:
        runner.jumps.append(state)
    elif name == "exit" and len(rest) < 2 and all(a.text.isdigit() for a in rest):
        return Result(verdict, ([], []))
    elif name == "printf":
        _printf(spread(rest), expander, verdict)
    elif name == "let":
        for arg in rest:
            expander.arithmetic(arg.text if arg.exact else "$")
    elif name in ("source", "."):
        verdict.safe, expander.state = False, state.alter()
        for script in [arg for arg in rest if arg.text != "--"][:1]:
            verdict.touch(script, "read")
            if not script.known or names_stream(script.text):
                verdict.doubt(f"{name} runs a script that is not known")
    elif name in ("set", "shopt"):
        words = " ".join(arg.text for arg in rest)
        if not (all(arg.exact for arg in rest) and _SAFE_SET.fullmatch(words)):
            verdict.safe, expander.state = False, state.alter()
            if re.search(r"^-\w*[kH]| -\w*[kH]|keyword|hist|extglob|comments|cdable|[$`]", words):
                verdict.doubt(f"{name} changes how commands are read")
    elif name in _REDEFINERS and any(a.text not in ("-r", "-l") or name == "fc" for a in rest):
        verdict.doubt(f"{name} can make a word run another program")
    elif name == "fc":
        verdict.doubt("fc runs earlier commands again")
    return Result(verdict)


def evaluated(name: str, args: list[Arg], verdict: Verdict) -> str | None:
    """The text that `eval` or `trap` runs."""
    args = args[1:] if args and args[0].text == "--" else args
    if name == "trap":
        verdict.safe = False
        if not args or (args[0].exact and (len(args) == 1 or args[0].text in ("-", "-p"))):
            return None
        args = args[:1]
    if not all(arg.exact for arg in args):
        verdict.doubt(f"{name} runs text that is not known")
        return None
    verdict.transparent = name == "eval"
    return " ".join(arg.text for arg in args)


def _cd(name: str, args: list[Arg], state: State, verdict: Verdict, stale: bool) -> "Outcome":
    parsed = parse("-LP", spread(args), verdict, stop=True)
    home = state.value("HOME")
    operands = parsed.operands or [Arg(str(home), isinstance(home, str) and name == "cd")]
    target, cwd = operands[0], None
    path = verdict.path(target)
    searched = "CDPATH" in state.values or "PWD" in state.values or name == "popd"
    if path and parsed.understood and not searched and not target.text.startswith(("-", "+")):
        cwd = os.path.realpath(path) if parsed.has("-P") else os.path.normpath(path)
        # Where a link makes the two readings of `..` differ, bash may take either.
        if ".." in path and os.path.realpath(cwd) != os.path.realpath(path):
            cwd = None
    if cwd is None or len(operands) > 1:
        verdict.safe, cwd = False, None
    else:
        verdict.touch(Arg(cwd), "look")
    moved = [state._replace(cwd=cwd)]
    certain = cwd and path and not stale and os.path.isdir(path) and os.access(path, os.X_OK)
    return moved, [] if certain else union([state], [] if cwd else moved)


def _declare(name: str, args: list[Arg], expander: Expander, verdict: Verdict) -> None:
    flags = "".join(arg.text for arg in args if arg.known and arg.text[:1] in ("-", "+"))
    if flags.strip("-xrpgaA") or (set(flags) & set("aA") and _lists(args)):
        verdict.doubt(f"{name} {flags} can make an assignment run commands")
    export = name == "export" or "x" in flags
    for arg in args:
        if arg.known and arg.text[:1] in ("-", "+"):
            continue
        variable, equals, text = arg.text.partition("=")
        if not _NAME.fullmatch(variable.removesuffix("+")) or arg.splits:
            verdict.doubt(f"{name} sets a variable that is not known")
            continue
        plain = name == "export" and not flags and arg.known and variable[-1] != "+"
        value = (text if equals else expander.state.value(variable)) if plain else None
        maybe_array = variable in expander.state.values or variable.isupper()
        if maybe_array and (arg.known or name != "export") and _lists([arg]):
            verdict.doubt(f"{name} can make an assignment run commands")
        expander.assign(variable.removesuffix("+"), value, export)
        verdict.safe &= not export or is_harmless(variable, value)
    if name == "readonly" or "r" in flags:
        # Later assignments to the name fail, so no value can be relied on.
        verdict.safe, expander.state = False, expander.state.alter()


def _lists(args: list[Arg]) -> bool:
    """Whether a value could be `(...)` in quotes, which is evaluated when given to an array."""
    return any("=(" in a.text if a.known else not re.match(r"\w+=\(", a.text) for a in args)


def _read(name: str, args: list[Arg], expander: Expander, verdict: Verdict) -> None:
    parsed = parse(_VARIABLE_OPTIONS[name], args, verdict, stop=True)
    if name == "wait":
        if parsed.has("-p") or not all(arg.known or arg.numeric for arg in args):
            verdict.safe, expander.state = False, expander.state.alter()
        if parsed.has("-p"):
            verdict.doubt("wait -p sets a variable")
        return
    names = parsed.operands[1:2] if name == "getopts" else parsed.operands + parsed.values("-a")
    if not parsed.understood or not all(a.exact and _NAME.fullmatch(a.text) for a in names):
        verdict.doubt(f"{name} is given a name that can run commands")
    for arg in names:
        expander.assign(arg.text, None)


def _printf(args: list[Arg], expander: Expander, verdict: Verdict) -> None:
    if not args:
        return
    first = args[0]
    if first.known and first.text.startswith("-v"):
        name = first.text[2:] or (args[1].text if len(args) > 1 and args[1].exact else "")
        if _NAME.fullmatch(name) and not any(a.text.startswith("-v") for a in args[1:]):
            expander.assign(name, None)
        else:
            verdict.doubt("printf -v is given a name that can run commands")
    elif not first.known and not re.match(r"""["']?[^-$`"'\\{*?\[]""", first.text):
        verdict.doubt(PRINTF_WORD)
    if any(re.search(r"%[-+ #\d.*hlLjzt]*n", arg.text) for arg in args[:3]):
        verdict.doubt("printf %n sets a variable")


def _test(args: list[Arg], verdict: Verdict) -> None:
    for left, right in pairwise(args):
        if (left.text == "-v" or not left.known) and (not right.known or "[" in right.text):
            verdict.doubt(TEST_NAME)
    if any(arg.splits and not arg.known for arg in args):
        verdict.doubt(TEST_WORDS)
    _looks(args, verdict)


def _looks(args: list[Arg], verdict: Verdict) -> None:
    for left, right in pairwise(args):
        if _FILE_TESTS.fullmatch(left.text) and right.text not in _INFIX:
            verdict.touch(right, "look")
        if right.text in ("-nt", "-ot", "-ef"):
            verdict.touch(left, "look")
        if left.text in ("-nt", "-ot", "-ef"):
            verdict.touch(right, "look")


def conditional(args: list[Arg], expander: Expander) -> Verdict:
    """`[[ ... ]]`, which evaluates both sides of a comparison as arithmetic."""
    verdict = Verdict(expander.state.cwd)
    for index, arg in enumerate(args):
        if arg.text in _COMPARISONS:
            for side in args[max(index - 1, 0) : index] + args[index + 1 : index + 2]:
                expander.arithmetic(side.text if side.known else "0" if side.numeric else "$")
        elif arg.text == "-v" and not all(_NAME.fullmatch(a.text) for a in args[index + 1 :][:1]):
            verdict.doubt(TEST_NAME)
    _looks(args, verdict)
    return verdict
