"""Harmless beside each peer that is on PATH, against a model that answers at once."""

import json
import math
import shutil
import subprocess
import time
from collections import defaultdict
from statistics import median

import pytest

from .agents import HARMLESS, PEERS
from .course import ROUNDS, Course, launcher

# Each measure's unit, and the most that ours should be of the best peer's.
MEASURES = {
    "start to first request": ("ms", None),
    "a read step": ("ms", 0.5),
    "a shell step": ("ms", 0.6),
    "a read at step 500": ("ms", 0.35),
    "a whole run of 50 reads": ("ms", 1),
    "peak memory over 50 reads": ("MB", 0.5),
    "prompt and tools, at 4 bytes a token": ("tokens", None),
}


def prompt_tokens(body):
    opening = body.get("messages") or body["input"]
    system = [each for each in opening if each.get("role") in ("system", "developer")]
    parts = [system, body.get("system"), body.get("instructions"), body["tools"]]
    return len(json.dumps([part for part in parts if part], separators=(",", ":"))) / 4


def one_round(agent, course, home):
    run, project = launcher(agent, course, home), home / "project"
    reads = [agent.read(str(project / f"{number}.txt")) for number in range(500)]
    run([])  # A first launch sets up its HOME.
    yield "start to first request", median(run([])[0] for _ in range(5))
    yield "prompt and tools, at 4 bytes a token", prompt_tokens(course.first)
    yield "a whole run of 50 reads", run(reads[:50])[1]
    yield "a read step", median(course.gaps())
    yield "peak memory over 50 reads", course.peak
    run([agent.shell(f"printf 'mark%dmark' {number}") for number in range(50)])
    yield "a shell step", median(course.gaps())
    run(reads)
    yield "a read at step 500", median(course.gaps()[-50:])


@pytest.mark.timeout(0)
def test_beside_the_peers(tmp_path_factory, report):
    peers = [peer for peer in PEERS if shutil.which(peer.command[0])]
    figures = defaultdict(list)
    with Course() as course:
        for _ in range(ROUNDS):
            for agent in (HARMLESS, *peers):
                for measure, value in one_round(agent, course, tmp_path_factory.mktemp("home")):
                    figures[measure, agent.name].append(value)
    for measure, (unit, share) in MEASURES.items():
        theirs = {peer.name: median(figures[measure, peer.name]) for peer in peers}
        target = share * min(theirs.values()) if share and theirs else None
        if measure == "start to first request" and "pi" in theirs:
            target = min(0.7 * theirs["pi"], theirs.get("Codex", math.inf))
        ours = median(figures[measure, HARMLESS.name])
        report(f"{measure}: Harmless", ours, unit, target=1600 if unit == "tokens" else target)
        for name, value in theirs.items():
            report(f"{measure}: {name}", value, unit)


@pytest.mark.parametrize(("flag", "target"), [("--version", 60), ("--help", 250)])
def test_a_flag_that_only_prints(kit, report, flag, target):
    times = []
    for _ in range(10):
        started = time.perf_counter()
        done = subprocess.run([HARMLESS.command[0], flag], cwd=kit.project, capture_output=True)
        times.append((time.perf_counter() - started) * 1000)
        assert done.returncode == 0 and b"harmless" in done.stdout
    report(f"harmless {flag}", median(times), "ms", target=target)
