"""Judges one phrase: its assignments, its redirects, and the commands that it starts."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from harmless_hookspecs import replace

from . import shell_builtins
from .expansion import Arg, Expander
from .findings import SUBSCRIPT, Access, Command, Line
from .globs import Globber
from .judging import judge
from .options import Verdict
from .redirects import Redirects
from .state import State, union, widen
from .subcommands import operands
from .syntax import MAX_DEPTH, Part, Phrase, Script, Unreadable, Word
from .wrappers import Launch, unwrap

MAX_STEPS = 5000
Outcome = tuple[list[State], list[State]]
"""The states after success, and after failure."""

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?=|\[)", re.ASCII)
_SYSTEM_FOLDERS = frozenset({"/bin", "/usr/bin", "/sbin", "/usr/sbin"})


class Runner(ABC):
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.redirects: dict[Access, None] = {}
        self.doubts: dict[str, None] = {}
        self.functions: dict[str, dict[int, Callable[[State], list[State]]]] = {}
        self.jumps: list[State] = []
        """The states at each `break`, `continue` and `return`."""
        self.disk_changed, self.in_bash = False, True
        self.depth = self._steps = 0
        self._calling: set[str] = set()
        self._listed: set[tuple[Phrase, tuple[Command, ...]]] = set()
        self._globber = Globber()
        self._redirects = Redirects(self.redirects, self.doubt)

    @abstractmethod
    def text(self, text: str, state: State) -> Outcome: ...

    @abstractmethod
    def script(self, script: Script, state: State) -> Outcome: ...

    def doubt(self, reason: str) -> None:
        self.doubts[reason] = None

    def line(self) -> Line:
        found = tuple(self.commands), tuple(self.redirects), tuple(self.doubts)
        return Line(*found, self._redirects.unknown)

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise OverflowError

    def expander(self, state: State) -> Expander:
        return Expander(state, self._globber, self.script, self.doubt)

    def assigned(self, state: State, name: str, value: str | None, export: bool = False) -> State:
        expander = self.expander(state)
        expander.assign(name, value, export)
        return expander.state

    def phrase(self, phrase: Phrase, states: list[State]) -> Outcome:
        phrase.visited = True
        outcomes = [self._phrase(phrase, state) for state in states]
        if len(outcomes) == 1:
            return outcomes[0]
        return union(*(each[0] for each in outcomes)), union(*(each[1] for each in outcomes))

    def _phrase(self, phrase: Phrase, state: State) -> Outcome:
        self.spend(1 + len(state.values) // 50)
        expander, words = self.expander(state), phrase.words
        if phrase.kind == "command":
            return self._simple(phrase, expander)
        values = [expander.single(word) for word in words]
        self._redirects.apply(phrase.redirects, expander)
        if phrase.kind == "for" and words and words[0].bare:
            expander.assign(words[0].bare, None)
        elif phrase.kind == "coproc":
            self.doubt("it starts a coprocess")
        elif phrase.kind == "test":
            verdict = shell_builtins.conditional(values, expander)
            self._list([Arg("[["), *values, Arg("]]")], "[[", state, verdict)
        return [expander.state], [expander.state]

    def _simple(self, phrase: Phrase, expander: Expander) -> Outcome:
        words, count = phrase.words, 0
        while count < len(words) and _assignment(words[count]):
            count += 1
        rest = words[count:]
        declares = bool(rest) and rest[0].bare in shell_builtins.DECLARERS
        args: list[Arg] = []
        for word in rest:
            if declares and (found := _assignment(word)) and found[2] == "=":
                value = expander.value(_right_side(word, found.end()))
                known = isinstance(value, str)
                args.append(Arg(f"{found[0]}{value}" if known else word.source, known))
            else:
                args += expander.arguments([word])
        self.spend(sum(1 + len(arg.matches) + len(arg.text) // 50 for arg in args) // 20)
        stdin = self._redirects.apply(phrase.redirects, expander) if args else None
        before = expander.state
        names = [self._assign(word, expander, bool(args)) for word in words[:count]]
        if not args:
            self._redirects.apply(phrase.redirects, expander)
        self.disk_changed |= self._redirects.writes
        if not args:
            return [expander.state], [expander.state]
        mark = len(self.commands)
        passed, failed = self._run(args, expander.state, stdin)
        # A loop, or a choice of states, comes by here again.
        if (key := (phrase, tuple(self.commands[mark:]))) in self._listed:
            del self.commands[mark:]
        self._listed.add(key)
        if names:
            # Some shells keep the assignments after a builtin.
            kept = args[0].text in shell_builtins.KEEPERS or args[0].text in self.functions
            passed, failed = (
                [_forget(each, names) if kept else _restore(before, each, names) for each in group]
                for group in (passed, failed)
            )
        return passed, union(failed, [before]) if phrase.redirects else failed

    def _assign(self, word: Word, expander: Expander, export: bool) -> str:
        found = _assignment(word)
        assert found
        value = expander.value(_right_side(word, found.end()))
        if found[2] == "[" and not re.match(r"\w+\[\d+\]\+?=", word.source):
            self.doubt(SUBSCRIPT)
        expander.assign(found[1], value if found[2] == "=" else None, export)
        return found[1]

    def _run(self, args: list[Arg], state: State, stdin: Arg | None, shell: bool = True) -> Outcome:
        """`shell` says that the shell itself looks the name up, so that it may be a builtin."""
        name = args[0].text
        if not args[0].exact:
            self.doubt(f"the program {name[:60]} is not known until it runs")
            self._list(args, None, state, Verdict(state.cwd, safe=False))
            return [state.alter()], [state.alter()]
        folder, base = os.path.split(name)
        program = base.lower().removesuffix(".exe")
        if shell and name in self.functions:
            return self._call(args, program, state, stdin)
        if shell and name in ("eval", "trap"):
            return self._evaluate(args, state)
        if shell and name in shell_builtins.NAMES:
            expander = self.expander(state)
            result = shell_builtins.run(args, expander, self)
            self._list(args, program, shell_builtins.seen_by(name, state), result.verdict)
            return result.outcome or ([expander.state], [expander.state])
        if launch := unwrap(program, args, state.cwd, stdin):
            trusted = program == base and (not folder or folder in _SYSTEM_FOLDERS)
            launch.verdict.safe &= name == program
            self._list(args, program, state, launch.verdict, launch.transparent and trusted)
            self.commands[-1] = replace(self.commands[-1], launches=bool(launch.commands))
            return self._launch(launch, state, stdin, shell and name == program)
        verdict = judge(program, args[1:], state.cwd)
        verdict.safe &= name == program
        self._list(args, program, state, verdict)
        return [state], [state]

    def _evaluate(self, args: list[Arg], state: State) -> Outcome:
        name, verdict = args[0].text, Verdict(state.cwd)
        text = shell_builtins.evaluated(name, args[1:], verdict)
        self._list(args, name, state, verdict)
        if text is None:
            return [state.alter()], [state.alter()]
        if name == "eval":
            return self.text(text, state)
        # A trap runs later, when variables may hold anything, and may set some itself.
        after = union(*self.text(text, state.alter()))
        if all(arg.text in ("EXIT", "0") for arg in args[2:]):
            return [state], [state]
        return [widen([state, *after])], [widen([state, *after])]

    def _call(self, args: list[Arg], program: str, state: State, stdin: Arg | None) -> Outcome:
        name = args[0].text
        if name in self._calling:
            raise Unreadable("a function calls itself")
        # The definition may not have been reached, and then the name means what it always did.
        bodies, mark = self.functions.pop(name), len(self.commands)
        after = [state, *union(*self._run(args, state, stdin))]
        self.functions[name] = bodies
        self.commands[mark:] = self.commands[mark + 1 :]
        self._list(args, program, state, Verdict(state.cwd, safe=False), at=mark)
        self._calling.add(name)
        try:
            for call in list(bodies.values()):
                after += call(state)
        finally:
            self._calling.discard(name)
        return [widen(after)], [widen(after)]

    def _launch(self, launch: Launch, state: State, stdin: Arg | None, shell: bool) -> Outcome:
        if self.depth > MAX_DEPTH:
            raise Unreadable("it is nested too deeply")
        inner = state._replace(cwd=launch.cwd)
        for name, value in launch.variables:
            inner = self.assigned(inner, name, value, export=True)
        here = launch.in_shell and shell
        outcome = [state], [state]
        self.depth += 1
        for args in launch.commands:
            outcome = self._run(args, inner, stdin if launch.keeps_input else None, here)
        if launch.script is not None:
            outer, self.in_bash = self.in_bash, launch.shell == "bash"
            inner = inner.for_child()
            self.text(launch.script, inner.alter() if launch.alters else inner)
            self.in_bash = outer
        self.depth -= 1
        if here and launch.maybe_program:
            return union(outcome[0], [state]), union(outcome[1], [state])
        return outcome if here else ([state], [state])

    def _list(
        self,
        args: list[Arg],
        program: str | None,
        state: State,
        verdict: Verdict,
        transparent: bool = False,
        at: int | None = None,
    ) -> None:
        for reason in verdict.doubts:
            self.doubt(reason)
        words = tuple([arg.text for arg in args])
        command = Command(
            words=words,
            unknown=frozenset([index for index, arg in enumerate(args) if not arg.known]),
            program=program,
            operands=operands(program, words),
            cwd=state.cwd,
            variables=state.variables,
            assignments=tuple(
                f"{name}={value}"
                for name in state.variables
                if isinstance(value := state.values.get(name), str)
            ),
            transparent=transparent or verdict.transparent,
            read_only=verdict.safe and not state.variables,
            accesses=tuple(verdict.accesses),
        )
        self.disk_changed |= not command.read_only
        self.commands.insert(len(self.commands) if at is None else at, command)


def _assignment(word: Word) -> re.Match[str] | None:
    kind, text, quoted = word.parts[0]
    found = _ASSIGNMENT.match(text) if kind == "text" and not quoted else None
    return found if found and (found[2] != "[" or "=" in word.source) else None


def _right_side(word: Word, start: int) -> list[Part]:
    return [Part("text", word.parts[0].value[start:], False), *word.parts[1:]]


def _restore(before: State, after: State, names: list[str]) -> State:
    """End the assignments that came before a command."""
    state = before._replace(cwd=after.cwd)
    for name, value in after.values.items():
        if name not in names and (name not in before.values or before.values[name] != value):
            state = state.assign(name, value, name in after.exported)
    return state


def _forget(state: State, names: list[str]) -> State:
    return state._replace(values=state.values | dict.fromkeys(names))
