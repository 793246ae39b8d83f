import statistics
import subprocess
import time

import pytest

import harmless_permissions as permissions
from harmless_hookspecs import Allow, Run, ToolCall

LINES = [
    "ls -la",
    "git status && git diff --stat",
    "pytest -q tests/test_a.py 2>&1 | tail -20",
    "cd src && rg -n 'def main' | head",
    "find . -name '*.py' -not -path './.venv/*' | sort | head -50",
    "for f in a b; do wc -l src/$f.py; done",
    "timeout 60 npm run build > build.log 2>&1; tail build.log",
]


async def test_judging_a_command(kit, report):
    """From the line's text to the verdict, with fifty rules."""
    kit.enable("permissions")
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    kit.write("src/a.py", "")
    allowed = [f"Bash(tool{n} run *)" for n in range(40)] + ["Bash(pytest *)", "Bash(npm run *)"]
    kit.settings["permissions.allow"] = allowed
    kit.settings["permissions.deny"] = [f"Bash(git push{n} *)" for n in range(6)]
    kit.settings["permissions.deny"] += ["Read(.env)", "Edit(vendor/**)"]
    kit.settings["permissions.mode"] = "accept-edits"
    session, call, medians = await kit.session(), ToolCall("1", "run_shell"), []
    for line in LINES:
        times = []
        for _ in range(200):
            start = time.perf_counter()
            effects = permissions.refine_effects(session, call, [Run(line, str(kit.project))])
            verdict = permissions.check_tool_call(session, call, effects)
            times.append(time.perf_counter() - start)
        assert isinstance(verdict, Allow), line
        medians.append(statistics.median(times) * 1000)
    report("Judging a command, the median line", statistics.median(medians), "ms", target=1)
    report("Judging a command, the slowest line", max(medians), "ms", target=1)


@pytest.mark.parametrize("deny", [[], ["Read(.env)"]], ids=str)
async def test_judging_a_searchs_hits(kit, report, deny):
    kit.enable("permissions", "plan", "hooks")
    kit.settings["permissions.deny"] = deny
    files, start = (await kit.session()).files, time.perf_counter()
    for number in range(5000):
        assert await files.may_read(kit.project / f"src/{number}.py")
    elapsed = (time.perf_counter() - start) * 1000
    report(f"Judging 1,000 hits of a search, with {len(deny)} Read rules", elapsed / 5, "ms")
