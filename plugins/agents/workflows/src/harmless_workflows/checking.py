"""Checking a whole script, so that no child starts for one that could not finish."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from harmless_assets import AssetError, parse_document
from harmless_hookspecs import Value, did_you_mean, replace
from harmless_subagents import Agent

from .syntax import LONGEST_SCRIPT, NAME, Mistake, Node, ScriptError, read

LONGEST_VALUE = 1_000_000
_NAME_RULE = "up to 64 letters, digits, - and _, starting with a letter or a digit"
_EXAMPLES = {
    "let": '(let notes (agent "List slow queries"))',
    "complete": "(complete notes)",
    "agent": '(agent "Fix the tests" :agent build :sandbox workspace :worktree "fix" :label "fix")',
    "parallel": '(parallel (agent "List slow queries") (agent "List dead routes"))',
    "join": r'(join "\n" "Fix these:" notes)',
}
_KEYS = (":agent", ":sandbox", ":worktree", ":label", ":description")


class Variable(Value, frozen=True):
    name: str


class Child(Value, frozen=True):
    prompt: "Expression"
    agent: Agent
    """With the script's own `:sandbox` applied."""
    title: str
    worktree: str | None = None


class Parallel(Value, frozen=True):
    children: tuple[Child, ...]


class Join(Value, frozen=True):
    separator: str
    operands: tuple["Expression", ...]


Expression = str | Variable | Child | Parallel | Join


class Program(Value, frozen=True):
    source: str
    bindings: dict[str, Expression]
    result: Expression
    children: tuple[Child, ...]

    @property
    def worktrees(self) -> list[str]:
        return list(dict.fromkeys(child.worktree for child in self.children if child.worktree))

    @property
    def read_only(self) -> bool:
        return all(
            child.agent.sandbox == "read-only" and not (child.worktree or child.agent.isolated)
            for child in self.children
        )


class _Shape(Value, frozen=True):
    """What is known of a value before any child has replied."""

    least_size: int = 0
    blank: bool = False
    count: int = 1
    is_list: bool = False


def check(text: str, origin: str, agents: Mapping[str, Agent], most_agents: int) -> Program:
    """Raises `ScriptError`, in which `origin` names the script."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        if len(text) > LONGEST_SCRIPT:
            raise Mistake(
                LONGEST_SCRIPT,
                f"a script is at most {LONGEST_SCRIPT:,} characters. Put long text in a file.",
                '(agent "Do what docs/task.md says")',
            )
        try:
            start = len(text) - len(parse_document(text).body)
        except AssetError as error:
            raise Mistake(0, f"{error}.", "\n---\ndescription: Review the code\n---") from None
        return _Checker(agents, most_agents).program(text, read(text, start))
    except Mistake as mistake:
        raise ScriptError(mistake, text, origin) from None


class _Checker:
    def __init__(self, agents: Mapping[str, Agent], most_agents: int) -> None:
        self._agents, self._most_agents = agents, most_agents
        self._shapes: dict[str, _Shape] = {}
        self._children: list[Child] = []

    def program(self, text: str, nodes: Sequence[Node]) -> Program:
        bindings: dict[str, Expression] = {}
        for node, following in zip_longest(nodes, nodes[1:]):
            if _head(node) == "let":
                name, value = _operands(node, 2, "a name and one value")
                if name.kind != "word" or not NAME.fullmatch(name.text):
                    raise _mistake(name, "let", f"a name has no quotes, and {_NAME_RULE}.")
                if name.text in bindings:
                    raise _mistake(name, "let", f"{name.text} is bound already. Use a new name.")
                bindings[name.text], self._shapes[name.text] = self._expression(value)
            elif _head(node) == "complete":
                result, _ = self._expression(*_operands(node, 1, "one value"))
                if following:
                    raise Mistake(following.at, "nothing may follow (complete ...).")
                return Program(text, bindings, result, tuple(self._children))
            else:
                hint = did_you_mean(_head(node), ("let", "complete"))
                raise Mistake(node.at, f"a script is (let ...) forms, then (complete ...).{hint}")
        raise Mistake(len(text.rstrip()), "the script must end with (complete ...).")

    def _expression(self, node: Node) -> tuple[Expression, _Shape]:
        if node.kind == "string":
            return node.text, _Shape(len(node.text), not node.text.strip())
        if node.kind == "word":
            if node.text not in self._shapes:
                hint = did_you_mean(node.text, self._shapes) or " Text goes in double quotes."
                raise _mistake(node, "let", f"no let above binds {node.text[:80]}.{hint}")
            return Variable(node.text), self._shapes[node.text]
        match _head(node):
            case "agent":
                return self._child(node), _Shape()
            case "parallel":
                return self._parallel(node)
            case "join":
                return self._join(node)
            case "let" | "complete" as head:
                raise Mistake(node.at, f"({head} ...) belongs at the top level.")
            case head:
                hint = did_you_mean(head, ("agent", "parallel", "join"))
                raise Mistake(node.at, f"a form here starts with agent, parallel or join.{hint}")

    def _parallel(self, node: Node) -> tuple[Parallel, _Shape]:
        for item in node.items[1:] or [node]:
            if _head(item) != "agent":
                raise _mistake(item, "parallel", "parallel takes one or more (agent ...) forms.")
        children = tuple(map(self._child, node.items[1:]))
        return Parallel(children), _Shape(count=len(children), is_list=True)

    def _join(self, node: Node) -> tuple[Join, _Shape]:
        if len(node.items) < 3 or node.items[1].kind != "string":
            raise _mistake(node, "join", "join takes a separator in quotes, then the values.")
        separator = node.items[1].text
        operands, shapes = zip(*map(self._expression, node.items[2:]), strict=True)
        gaps = sum(shape.count for shape in shapes) - 1
        size = sum(shape.least_size for shape in shapes) + gaps * len(separator)
        if size > LONGEST_VALUE:
            raise _mistake(node, "join", f"a value is at most {LONGEST_VALUE:,} characters.")
        blank = all(shape.blank for shape in shapes) and not (gaps and separator.strip())
        return Join(separator, operands), _Shape(size, blank)

    def _child(self, node: Node) -> Child:
        if len(node.items) < 2 or node.items[1].text in _KEYS:
            raise _mistake(node, "agent", "agent takes a prompt first.")
        prompt, shape = self._expression(node.items[1])
        if shape.is_list:
            raise _mistake(node.items[1], "join", "a prompt cannot be a list. Join it first.")
        if shape.blank:
            raise _mistake(node.items[1], "agent", "the prompt is blank.")
        if len(self._children) == self._most_agents:
            problem = f"a script has at most {self._most_agents} agents (workflows.max_agents)."
            raise _mistake(node, "agent", f"{problem} Give each more to do.")
        keys = _keys(node.items[2:])
        worktree = keys.get(":worktree")
        if worktree and not NAME.fullmatch(worktree.text):
            raise _mistake(worktree, "agent", f"a worktree's name is {_NAME_RULE}.")
        title = keys.get(":description") or keys.get(":label")
        name = keys.get(":agent")
        child = Child(
            prompt,
            self._definition(name, keys.get(":sandbox")),
            title.text if title else f"{name.text if name else 'agent'} {len(self._children) + 1}",
            worktree.text if worktree else None,
        )
        self._children.append(child)
        return child

    def _definition(self, name: Node | None, sandbox: Node | None) -> Agent:
        if name and name.text not in self._agents:
            hint = did_you_mean(name.text, self._agents) or " See `harmless agent list`."
            raise _mistake(name, "agent", f"there is no agent {name.text[:80]!r}.{hint}")
        agent = self._agents[name.text] if name else Agent("build")
        if sandbox and sandbox.text not in ("read-only", "workspace"):
            raise _mistake(sandbox, "agent", ":sandbox is read-only or workspace.")
        return replace(agent, sandbox=sandbox.text) if sandbox else agent


def _keys(items: Sequence[Node]) -> dict[str, Node]:
    keys: dict[str, Node] = {}
    for key, value in zip_longest(items[::2], items[1::2]):
        if key.kind != "word" or key.text not in _KEYS:
            problem = f"only {', '.join(_KEYS)} may follow the prompt."
            raise _mistake(key, "agent", problem + did_you_mean(key.text, _KEYS, 0.75))
        if key.text in keys:
            raise _mistake(key, "agent", f"{key.text} is given twice.")
        if not value or value.text in _KEYS or not value.text.strip() or "\n" in value.text:
            raise _mistake(key, "agent", f"{key.text} takes a word, or one line in quotes.")
        keys[key.text] = value
    return keys


def _head(node: Node) -> str:
    return node.items[0].text if node.items and node.items[0].kind == "word" else ""


def _operands(node: Node, count: int, wanted: str) -> Sequence[Node]:
    if len(node.items) != count + 1:
        extra = node.items[count + 1 :]
        raise _mistake(extra[0] if extra else node, _head(node), f"{_head(node)} takes {wanted}.")
    return node.items[1:]


def _mistake(node: Node, form: str, problem: str) -> Mistake:
    return Mistake(node.at, problem, _EXAMPLES[form])
