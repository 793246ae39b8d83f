"""The cost of drawing a long reply, without the terminal around it."""

import time

import pytest

from harmless_hookspecs import TextDelta
from harmless_tui.view import Transcript

TOKENS, TOKENS_A_SECOND, FRAMES_A_SECOND = 20_000, 200, 20
SHAPES = {
    "one paragraph": ("", "Some **bold** words, a `span` and a [link](http://a.test). "),
    "one list": ("", "- An item with `code` in it\n  - and an *inner* one\n"),
    "one code block": ("```python\n", 'def f(x):\n    return g(x, "text") + 1  # why\n'),
    "one table": ("| a | b | c |\n|---|---|---|\n", "| `name` | 12 | a few words |\n"),
}


@pytest.mark.parametrize("shape", SHAPES)
async def test_a_long_reply(kit, report, shape):
    start, unit = SHAPES[shape]
    text = start + unit * (TOKENS * 4 // len(unit))
    session, written = await kit.session(), []
    view = Transcript(session, written.append, lambda: 80, colour=True, ascii_only=False)
    began = time.process_time()
    for token, place in enumerate(range(0, len(text), 4)):
        view.hear(session, TextDelta(text[place : place + 4]))
        if token % (TOKENS_A_SECOND // FRAMES_A_SECOND) == 0:
            view.live(20)
    view.flush()
    share = (time.process_time() - began) / (TOKENS / TOKENS_A_SECOND)
    assert "".join(written).count("\n") > 500
    report(f"Drawing 20,000 tokens at 200 a second: {shape}", 100 * share, "% core", target=25)
