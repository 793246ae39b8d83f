import statistics
import time
from pathlib import Path

import pytest

import harmless_secrets as secrets


@pytest.fixture
def kit(kit):
    kit.enable("secrets")
    kit.write(".env", "".join(f"KEY{n}_TOKEN=q7Zr2xLp9Wm4Tk8v{n}\n" for n in range(20)))
    return kit


@pytest.mark.parametrize(("folders", "watched"), [(50, True), (5000, True), (5000, False)])
async def test_withholding(kit, report, monkeypatch, folders, watched):
    if not watched:
        monkeypatch.setattr("harmless_secrets.tree.Watcher.watch", lambda *_: False)
    for number in range(folders):
        kit.write(f"src/{number % 70}/{number}/a.py", "")
    time.sleep(0.05)  # A folder that has only just changed is listed again each time.
    start = time.perf_counter()
    session, times = await kit.session(), []
    assert (await secrets.withhold_from_commands(session, [])).stand_ins
    report(f"The first search for secrets, {folders:,} folders", since(start), "ms")
    for _ in range(200):
        start = time.perf_counter()
        await secrets.withhold_from_commands(session, [])
        times.append(since(start))
    what = f"Withholding secrets, {folders:,} folders{'' if watched else ', no inotify'}"
    report(what, statistics.median(times), "ms", target=1 if watched else None)


async def test_masking(kit, report):
    await kit.session()
    sources = sorted((Path(__file__).parents[2] / "harmless_core/src").rglob("*.py"))
    text = "".join(path.read_text() for path in sources)
    kit.harness.scrub(text)
    start = time.perf_counter()
    assert kit.harness.scrub(text) == text
    report("Masking 100 KB of source, with 20 secrets", since(start) * 1e5 / len(text), "ms")


def since(start):
    return (time.perf_counter() - start) * 1000
