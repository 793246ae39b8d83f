"""A confined shell step beside an unconfined one, with every plugin installed."""

from collections import defaultdict
from operator import truediv
from statistics import median

import pytest

from fakes.sandboxes import BACKENDS

from .agents import HARMLESS
from .course import ROUNDS, Course, launcher

COMMANDS = {"prints": "printf 'mark%dmark' {0}", "writes": "printf 'mark%dmark' {0} | tee made"}


@pytest.mark.timeout(0)
@pytest.mark.parametrize("kind", COMMANDS)
def test_a_confined_step(tmp_path, report, kind):
    calls = [HARMLESS.shell(COMMANDS[kind].format(number)) for number in range(50)]
    working = [name for name, backend in BACKENDS.items() if not backend.problem]
    steps, firsts = defaultdict(list), defaultdict(list)
    with Course() as course:
        run = launcher(HARMLESS, course, tmp_path)
        for name in ["unconfined", *working] * ROUNDS:
            mode = {"HARMLESS_PERMISSIONS_MODE": "accept-edits", "HARMLESS_SANDBOX_BACKEND": name}
            run(calls, **(mode if name in working else {}))
            steps[name].append(median(course.gaps()))
            firsts[name].append(course.gaps()[0])
    for name, times in steps.items():
        report(f"a command that {kind}: {name}", median(times), "ms")
        if name in working:  # Round by round, since a shared machine's speed drifts.
            ratio = median(map(truediv, times, steps["unconfined"]))
            report(f"a command that {kind}: {name} to unconfined", ratio, "x", target=2)
        report(f"a session's first that {kind}: {name}", median(firsts[name]), "ms")
