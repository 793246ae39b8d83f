"""The terminal, measured from outside through a pseudo-terminal."""

import statistics
import time

import psutil
import pytest

from fakes.terminal import Terminal
from fakes.vendors import FakeVendor, Step, sse
from harmless_core.testing import COMMAND

SECTION = """## Part {n}

The **parser** reads each `token` in turn, and keeps what it has seen so far in a list, so that a
later step can look back without reading the [file](docs/file.md) again. It stops at the end.

- First, split the input into lines and drop the blank ones.
- Then match each line against the *rules*, in order.

```python
def parse_{n}(lines):
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, line.split("=", 1)
```

"""


@pytest.fixture
def vendor(kit):
    with FakeVendor() as made:
        config = made.config("openai-compat") + "[sessions]\ntitles = false\n"
        kit.write(kit.home / "config.toml", config)
        yield made


def start(kit, *arguments):
    return Terminal([*COMMAND, *arguments], cwd=kit.project, columns=120, rows=40, timeout=170)


def cpu_seconds(terminal):
    return sum(psutil.Process(terminal.process.pid).cpu_times()[:2])


def test_the_prompt_accepts_keys(kit, vendor, report):
    def once():
        began = time.perf_counter()
        with start(kit) as terminal:
            terminal.wait_for("Ask anything")
            terminal.press("x")
            terminal.wait_for("› x")
            return time.perf_counter() - began

    once()
    median = statistics.median(once() for _ in range(7))
    report("From start until a key shows at the prompt", median * 1000, "ms", target=600)


def test_a_long_reply(kit, vendor, report):
    def chunk(text, finish=None):
        return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish}]}

    text = "".join(SECTION.format(n=n) for n in range(200))[:80_000]
    tokens = [text[start : start + 4] for start in range(0, len(text), 4)]
    events = sse(*map(chunk, tokens), chunk("\n```\n\nThe last word.", "stop"), "[DONE]")
    vendor.then(Step(raw=events, pace=1 / 205))
    with start(kit) as terminal:
        terminal.wait_for("fake/model")
        began, used = time.perf_counter(), cpu_seconds(terminal)
        terminal.enter("Go")
        terminal.wait_until(lambda: b"The last word." in terminal.raw[-5000:])
        elapsed = time.perf_counter() - began
        share = (cpu_seconds(terminal) - used) / elapsed
        assert terminal.everything.count("def parse_150(") == 1
    rate = len(tokens) / elapsed
    measure = f"CPU for {len(tokens):,} tokens streamed at {rate:.0f} a second"
    report(measure, share * 100, "%", target=10)


async def test_resuming(kit, vendor, report):
    session = await kit.session()
    for n in range(2500):
        kit.model.says(SECTION.format(n=n))
        kit.model.expect_new_prefix()
        kit.model.requests.clear()
        await session.prompt(f"Question {n}")
    assert len(session.transcript) == 5000
    await kit.stop()

    def once():
        began = time.perf_counter()
        with start(kit, "-c", "--model", "fake/model") as terminal:
            terminal.wait_for("parse_2499")
            terminal.press("x")
            terminal.wait_for("› x")
            return time.perf_counter() - began

    median = statistics.median(once() for _ in range(5))
    report("From start until a 5,000-message session is shown", median * 1000, "ms", target=1000)


def test_idle(kit, vendor, report):
    vendor.then("Hello.")
    with start(kit, "Hi") as terminal:
        terminal.wait_until(lambda: "Hello." in terminal.text and "Ask anything" in terminal.text)
        time.sleep(1)
        terminal.read(0)
        written, used = len(terminal.raw), cpu_seconds(terminal)
        time.sleep(10)
        share = (cpu_seconds(terminal) - used) / 10
        terminal.read(0)
        assert len(terminal.raw) == written
    report("CPU when idle", share * 100, "%", target=1)
