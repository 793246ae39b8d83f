import json
import time
from statistics import median

from harmless_team import Rig, Row, Seat, Store
from harmless_team.records import HistoryEntry, Pod


async def test_verbs_on_a_large_rig(kit, report):
    kit.enable("team")
    seats = tuple(Seat(f"s{number}", "worker", f"dev-s{number}@big") for number in range(50))
    history = tuple(HistoryEntry("2031-04-05T06:07:08Z", text) for text in ("opened", "claimed"))
    rows = tuple(
        Row(str(number), seats[number % 50].address, "Mend the parser. " * 5, "held", history)
        for number in range(1, 10_001)
    )
    Store(kit.harness.data_dir).create(Rig("big", pods=(Pod("dev", seats),), rows=rows))
    await kit.session()
    for verb, arguments in [
        ("row open", "dev-s1@big text"),
        ("row claim", "big 1000{}"),
        ("row hand", "big 1000{} dev.s2"),
        ("row read", "big 999{}"),
        ("grow", "qa-s{}@big tester"),
        ("board", "big stalled"),
        ("row list", "big"),
        ("row list", "big --json"),
    ]:
        times = []
        for number in range(1, 6):
            start = time.perf_counter()
            printed = await kit.command(f"/team {verb} {arguments.format(number)}")
            times.append(time.perf_counter() - start)
        name = verb + " --json" * arguments.endswith("--json")
        report(f"team {name}, 50 seats and 10,000 rows", median(times) * 1000, "ms", target=200)
    assert len(json.loads(printed)) == 10_010

    def in_a_shell(*arguments):
        start = time.perf_counter()
        assert kit.run("team", *arguments).returncode == 0
        return time.perf_counter() - start

    pairs = [(in_a_shell("list"), in_a_shell("row", "open", "dev-s1@big", "x")) for _ in range(5)]
    start_up, whole = map(min, zip(*pairs, strict=True))
    report("team row open in a shell, beyond start-up", (whole - start_up) * 1000, "ms", target=200)
