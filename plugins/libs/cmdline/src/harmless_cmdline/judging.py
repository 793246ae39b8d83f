"""Whether a program only reads, given its arguments, and which files they name."""

import os
import re
from collections.abc import Callable
from typing import cast

from .expansion import Arg, spread
from .git import judge_git
from .languages import awk_is_harmless, jq_is_harmless, sed_is_harmless
from .options import Kind, Parsed, Verdict, parse
from .programs import ANY_ARGUMENTS, NO_ABBREVIATIONS, PROGRAMS, VERSIONED

_HERE = [Arg(".")]


def judge(name: str, args: list[Arg], cwd: str | None) -> Verdict:
    verdict = Verdict(cwd)
    if name in ANY_ARGUMENTS:
        return verdict
    if name == "git":
        judge_git(spread(args), verdict)
        return verdict
    program = PROGRAMS.get(name)
    if len(args) == 1 and args[0].exact:
        asks = args[0].text
        if (asks == "--version" and name in VERSIONED) or (
            asks in ("--version", "--help") and program and program.operands in _READERS
        ):
            return verdict
    if program is None:
        return Verdict(cwd, safe=False)
    args = _jq_pairs(spread(args), verdict) if name == "jq" else spread(args)
    parsed = parse(program.options, args, verdict, name not in NO_ABBREVIATIONS)
    verdict.safe &= program.operands in _READERS
    # `strings @file` takes its arguments from that file.
    verdict.safe &= name != "strings" or not any(arg.text.startswith("@") for arg in args)
    if handler := _HANDLERS.get(program.operands):
        handler(name, parsed, verdict)
    elif program.operands != "text":
        _touch(parsed.operands, verdict, cast(Kind, program.operands))
    return verdict


def _touch(args: list[Arg], verdict: Verdict, kind: Kind) -> None:
    for arg in args:
        verdict.touch(arg, kind)


def _search(args: list[Arg], verdict: Verdict, skips_hidden: bool = False) -> None:
    for arg in args:
        if os.path.isfile(verdict.path(arg) or ""):
            verdict.touch(arg, "read")
        else:
            verdict.touch(arg, "search", skips_hidden)


def _script(parsed: Parsed, verdict: Verdict, *options: str) -> tuple[list[Arg], list[Arg]]:
    """The pattern or script, which is the first operand unless an option gives it; the files."""
    if parsed.has(*options, "-f", "--file", "--from-file"):
        return parsed.values(*options), parsed.operands
    for first in parsed.operands[:1]:
        verdict.safe &= not (first.pattern or first.splits)
    return parsed.operands[:1], parsed.operands[1:]


def _grep(name: str, parsed: Parsed, verdict: Verdict) -> None:
    _, files = _script(parsed, verdict, "-e", "--regexp")
    if parsed.has("-r", "-R", "--recursive", "--dereference-recursive", "-d", "--directories"):
        _search(files or _HERE, verdict)
    else:
        _touch(files, verdict, "read")


def _rg(name: str, parsed: Parsed, verdict: Verdict) -> None:
    if parsed.has("--pre", "--hostname-bin"):
        verdict.doubt("rg is told to run another program")
    if parsed.has("--files", "--type-list"):
        _touch(parsed.operands or _HERE, verdict, "look")
        return
    _, files = _script(parsed, verdict, "-e", "--regexp")
    # A glob or a type that matches a hidden file brings it back.
    globs = parsed.values("-g", "--glob", "--iglob")
    hidden = parsed.has(
        "-.", "--hidden", "-u", "--unrestricted", "-t", "--type", "--ignore-file"
    ) or any(not glob.text.startswith("!") for glob in globs)
    _search(files or _HERE, verdict, parsed.understood and not hidden)


def _fd(name: str, parsed: Parsed, verdict: Verdict) -> None:
    if parsed.has("-x", "-X", "--exec", "--exec-batch"):
        verdict.doubt(f"{name} is told to run another program")
    _touch(_script(parsed, verdict)[1] or _HERE, verdict, "look")


def _sed(name: str, parsed: Parsed, verdict: Verdict) -> None:
    in_place = parsed.has("-i", "--in-place")
    if in_place and parsed.operands and not parsed.operands[0].text:
        del parsed.operands[0]
    scripts, files = _script(parsed, verdict, "-e", "--expression")
    verdict.safe &= all(script.known and sed_is_harmless(script.text) for script in scripts)
    # BSD takes the first operand as the script even if `-e` comes later.
    verdict.safe &= not (parsed.mixed and parsed.has("-e", "--expression"))
    _touch(files, verdict, "read")
    _touch(files if in_place else [], verdict, "write")


def _awk(name: str, parsed: Parsed, verdict: Verdict) -> None:
    scripts, files = _script(parsed, verdict)
    verdict.safe &= not parsed.mixed and all(s.known and awk_is_harmless(s.text) for s in scripts)
    verdict.safe &= not any(file.text.startswith("/inet") for file in files)
    _touch(
        [f for f in files if not (f.known and re.match(r"[A-Za-z_]\w*=", f.text))], verdict, "read"
    )


def _jq_pairs(args: list[Arg], verdict: Verdict) -> list[Arg]:
    """Take out the options that have two values."""
    kept: list[Arg] = []
    rest = iter(args)
    for arg in rest:
        if arg.text == "--":
            return [*kept, arg, *rest]
        if arg.text not in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            kept.append(arg)
            continue
        pair = next(rest, Arg("")), next(rest, Arg(""))
        verdict.safe &= not any(each.splits or each.pattern for each in pair)
        if arg.text.endswith("file"):
            verdict.touch(pair[1], "read")
    return kept


def _jq(name: str, parsed: Parsed, verdict: Verdict) -> None:
    scripts, files = _script(parsed, verdict)
    verdict.safe &= all(script.known and jq_is_harmless(script.text) for script in scripts)
    _touch(files, verdict, "read")


def _in_out(name: str, parsed: Parsed, verdict: Verdict) -> None:
    verdict.safe &= not parsed.mixed and len(parsed.operands) < 2
    verdict.safe &= name != "xxd" or not any(
        # xxd reads `-cols 8` as one option and its value, and `-ps` too.
        not value.text.lstrip("+-")[:1].isdigit()
        for value in parsed.values(*parsed.options)
    )
    _touch(parsed.operands[:1], verdict, "read")
    _touch(parsed.operands[1:], verdict, "write")


def _diff(name: str, parsed: Parsed, verdict: Verdict) -> None:
    for arg in parsed.operands:
        verdict.touch(arg, "search" if verdict.is_folder(arg) else "read")


def _after_first(name: str, parsed: Parsed, verdict: Verdict) -> None:
    # In `chmod -x file`, the mode looks like an option.
    given = parsed.has("--reference") or (name == "chmod" and parsed.has("-x", "-w", "-r"))
    _touch(parsed.operands[not given :], verdict, "write")


def _copy(name: str, parsed: Parsed, verdict: Verdict) -> None:
    sources, targets = parsed.operands, parsed.values("-t", "--target-directory")
    if name == "install" and parsed.has("-d", "--directory"):
        sources, targets = [], sources
    elif name == "ln" and len(sources) == 1 and not targets:
        targets = _HERE
    elif not targets:
        sources, targets = sources[:-1], sources[-1:]
    for source in sources:
        verdict.touch(source, "search" if verdict.is_folder(source) else "read")
    _touch(sources if name == "mv" else [], verdict, "write")
    for target in targets:
        into = verdict.is_folder(target) or target.text.endswith("/") or len(sources) > 1
        if not (into and sources) or parsed.has("-T", "--no-target-directory"):
            verdict.touch(target, "write")
            continue
        for source in sources:
            base = os.path.basename(source.text.rstrip("/")) if source.known else ""
            verdict.touch(Arg(os.path.join(target.text, base), target.known), "write")


def _dd(name: str, parsed: Parsed, verdict: Verdict) -> None:
    for arg in parsed.operands:
        if arg.text.startswith(("if=", "of=")):
            verdict.touch(Arg(arg.text[3:], arg.known), "read" if arg.text[0] == "i" else "write")


def _only(pattern: str) -> Callable[[str, Parsed, Verdict], None]:
    def check(name: str, parsed: Parsed, verdict: Verdict) -> None:
        verdict.safe &= all(re.fullmatch(pattern, arg.text) for arg in parsed.operands)

    return check


_HANDLERS: dict[str, Callable[[str, Parsed, Verdict], None]] = {
    "list": lambda name, parsed, verdict: _touch(parsed.operands or _HERE, verdict, "look"),
    "shows": lambda name, parsed, verdict: _touch(parsed.operands, verdict, "read"),
    "none": _only("(?!)"),
    "date": _only(r"(?s)\+.*"),
    # `ps e` shows the environment of other processes, which may hold keys.
    "ps": _only("[auxwf]+"),
    "grep": _grep,
    "rg": _rg,
    "fd": _fd,
    "sed": _sed,
    "awk": _awk,
    "jq": _jq,
    "in-out": _in_out,
    "diff": _diff,
    "after-first": _after_first,
    "copy": _copy,
    "dd": _dd,
}
_READERS = {"text", "read", "look", *_HANDLERS} - {"shows", "after-first", "copy", "dd"}
