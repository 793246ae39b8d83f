"""Follows the control flow of a line, with every state that the shell could be in."""

from collections.abc import Mapping

from .commands import Outcome, Runner
from .expansion import spread
from .findings import Line
from .grammar import Node, parse
from .scanner import Scanner
from .state import State, union, widen
from .syntax import MAX_DEPTH, Phrase, Script, Unreadable

MAX_LENGTH = 200_000
MAX_ROUNDS = 200
_BLOCKS = frozenset({"program", "compound_statement", "do_group", "else_clause", "subshell"})


def analyse(line: str, cwd: str, variables: Mapping[str, str | None]) -> Line:
    walker = Walker()
    try:
        walker.text(line, State(cwd, dict(variables), frozenset(variables)))
    except (RecursionError, OverflowError):
        walker.doubt("it is too large to follow")
    return walker.line()


class Walker(Runner):
    def text(self, text: str, state: State) -> Outcome:
        self.spend(len(text) // 100)
        phrases: list[Phrase] = []
        outcome = [state.alter()], [state.alter()]
        depth, self.depth = self.depth, self.depth + 1
        try:
            if len(text) > MAX_LENGTH or depth > MAX_DEPTH:
                raise Unreadable("it is too long, or nested too deeply")
            if not _is_text(text):
                raise Unreadable("it holds characters that are not text")
            scanner = Scanner(text, phrases, depth)
            outcome = self.script(scanner.script(), state)
            if scanner.needs_bash and not self.in_bash:
                self.doubt("it gives bash's own syntax to another shell")
        except Unreadable as error:
            self.doubt(str(error))
        for phrase in phrases:
            if not phrase.visited:
                self.doubt("part of it is not understood")
                try:
                    self.phrase(phrase, [state])
                except Unreadable as error:
                    self.doubt(str(error))
        self.depth = depth
        return outcome

    def script(self, script: Script, state: State) -> Outcome:
        return self._walk(script, parse(script.outline), [state])

    def _walk(self, script: Script, node: Node, states: list[State]) -> Outcome:
        compound = node.type not in ("list", "pipeline", "function_definition", "do_group")
        if compound and (redirects := script.trailing.get(node.end)):
            before, _ = self.phrase(redirects, states)
            passed, failed = self._construct(script, node, before)
            return passed, union(failed, before)
        return self._construct(script, node, states)

    def _construct(self, script: Script, node: Node, states: list[State]) -> Outcome:
        kind, children = node.type, node.children
        if kind == "phrase":
            return self.phrase(script.phrases[node.phrase], states)
        if kind in _BLOCKS:
            outcome = self._sequence(script, children, states)
            return (states, states) if kind == "subshell" else outcome
        if kind == "list":
            return self._and_or(script, children, states)
        if kind == "pipeline":
            return self._pipeline(script, children[::2], states)
        if kind == "if_statement":
            after = self._if(script, children, states)
        elif kind == "while_statement":
            after = self._repeat(script, children, states)
        elif kind == "for_statement":
            after = self._for(script, node, states)
        elif kind == "case_statement":
            after = self._case(script, children, states)
        elif kind == "function_definition":
            after = self._define(script, node, states)
        else:
            raise Unreadable("part of it is not understood")
        return after, after

    def _sequence(self, script: Script, nodes: tuple[Node, ...], states: list[State]) -> Outcome:
        outcome = states, states
        for index, node in enumerate(nodes):
            if node.children or node.type == "phrase":
                states = union(*outcome) or states
                outcome = self._walk(script, node, states)
                if index + 1 < len(nodes) and nodes[index + 1].type == "&":
                    outcome = states, states
        return outcome

    def _and_or(self, script: Script, nodes: tuple[Node, ...], states: list[State]) -> Outcome:
        passed, failed = self._walk(script, nodes[0], states)
        for operator, node in zip(nodes[1::2], nodes[2::2], strict=True):
            if operator.type == "&&":
                passed, more = self._walk(script, node, passed or failed or states)
                failed = union(failed, more)
            else:
                more, failed = self._walk(script, node, failed or passed or states)
                passed = union(passed, more)
        return passed, failed

    def _pipeline(self, script: Script, nodes: tuple[Node, ...], states: list[State]) -> Outcome:
        for node in nodes:
            passed, failed = self._walk(script, node, states)
        # `!` is outlined as the first stage of a pipeline.
        if all(n.type == "phrase" and script.phrases[n.phrase].kind == "not" for n in nodes[:-1]):
            return (failed, passed) if len(nodes) % 2 == 0 else (passed, failed)
        # With the option `lastpipe`, or in zsh, the last stage runs in the shell itself.
        if any(state.altered for state in states):
            states = union(states, passed, failed)
        return states, states

    def _if(self, script: Script, nodes: tuple[Node, ...], states: list[State]) -> list[State]:
        clauses = [n for n in nodes if n.type in ("elif_clause", "else_clause")]
        after: list[State] = []
        for branch in (tuple(n for n in nodes if n not in clauses), *(c.children for c in clauses)):
            kinds = [node.type for node in branch]
            if "then" not in kinds:
                return union(after, *self._sequence(script, branch, states))
            then = kinds.index("then")
            passed, failed = self._sequence(script, branch[:then], states)
            after = union(after, *self._sequence(script, branch[then:], passed or states))
            states = failed or states
        return union(after, states)

    def _case(self, script: Script, nodes: tuple[Node, ...], states: list[State]) -> list[State]:
        states, _ = self.phrase(script.phrases[nodes[1].phrase], states)
        after = states
        for item in (node.children for node in nodes if node.type == "case_item"):
            kinds = [node.type for node in item]
            body = kinds.index(")")
            for pattern in item[:body]:
                if pattern.type == "phrase":
                    script.phrases[pattern.phrase].kind = "pattern"
                    states, _ = self.phrase(script.phrases[pattern.phrase], states)
            outcome = self._sequence(script, item[body:], states)
            after = union(after, states, *outcome)
            if ";&" in kinds or ";;&" in kinds:
                states = after
        return after

    def _round(self, script: Script, nodes: tuple[Node, ...], states: list[State]) -> list[State]:
        """One pass through a loop's body, which `break` or `continue` may cut short."""
        mark = len(self.jumps)
        return union(*self._sequence(script, nodes, states), union(self.jumps[mark:])) or states

    def _repeat(
        self,
        script: Script,
        nodes: tuple[Node, ...],
        states: list[State],
        head: Phrase | None = None,
    ) -> list[State]:
        """Go round until nothing new can happen."""
        while True:
            tested = (
                self.phrase(head, states)[0] if head else self._round(script, nodes[:-1], states)
            )
            after = union(states, tested, self._round(script, nodes[-1:], tested))
            if after == states or (wide := [widen(after)]) == states:
                return states
            states = wide

    def _for(self, script: Script, node: Node, states: list[State]) -> list[State]:
        head, body = script.phrases[node.children[1].phrase], node.children[-1:]
        if not head.words:
            raise Unreadable("it is not valid shell syntax")
        listed = len(head.words) > 1 and head.words[1].bare == "in"
        if not listed or node.children[0].type == "select":
            return self._repeat(script, body, [s.assign("REPLY", None) for s in states], head)
        head.visited = True
        name, after = head.words[0].bare, []
        for state in states:
            expander = self.expander(state)
            items = expander.arguments(head.words[2:])
            stale = self.disk_changed and any(item.pattern for item in items)
            values, current = spread(items), [expander.state]
            if stale or not 0 < len(values) <= MAX_ROUNDS or not all(v.known for v in values):
                after.append(self._repeat(script, body, current, head))
                continue
            mark = len(self.jumps)
            for value in values:
                entered = union([self.assigned(each, name, value.text) for each in current])
                current = self._round(script, body, entered)
                if value.pattern and current != entered:
                    # The order of matches is not certain, so neither is what they leave behind.
                    current = [widen([*entered, *current])]
            if any(value.pattern for value in values):
                current = [each.assign(name, None) for each in current]
            after.append(union(current, union(self.jumps[mark:])))
        return union(*after)

    def _define(self, script: Script, node: Node, states: list[State]) -> list[State]:
        head = script.phrases[node.children[0].phrase]
        head.visited = True

        def call(state: State) -> list[State]:
            mark = len(self.jumps)
            outcome = self._walk(script, node.children[-1], [state])
            return union(*outcome, union(self.jumps[mark:]))

        if not (head.words and head.words[0].bare) or head.redirects:
            raise Unreadable("a function has an unusual name")
        self.functions.setdefault(head.words[0].bare, {})[id(head)] = call
        for state in states:
            call(state)
        return states


def _is_text(text: str) -> bool:
    # Bash drops NUL, and uses two other codes as marks of its own.
    if "\0" in text or "\x01" in text or "\x7f" in text:
        return False
    return text.isascii() or text.encode(errors="replace").decode() == text
