"""At its limit on nesting, the Markdown parser silently drops the rest of a text."""

import io

from rich.console import Console

from harmless_dashboard.entries import LiteralMarkdown
from harmless_iterate.documents import parts


def after_a_list(depth):
    items = "".join(f"{'  ' * level}- item\n" for level in range(depth))
    return f"# Start\n\n{items}\n# Done criteria\n\n- It bakes.\n"


def test_a_spec_keeps_what_follows_a_deep_list():
    assert [part.title for part in parts(after_a_list(30))] == ["Start", "Done criteria"]


def test_the_dashboard_shows_what_follows_a_list_of_any_depth():
    for depth in (1, 9, 10, 11, 200):
        console = Console(file=(shown := io.StringIO()), width=100)
        console.print(LiteralMarkdown(after_a_list(depth)))
        assert "It bakes." in shown.getvalue(), depth
        assert ("# Done" in shown.getvalue()) == (depth >= 10), depth
