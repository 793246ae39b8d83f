"""A model that answers at once, and an agent that runs against it."""

import json
import os
import subprocess
import time
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from fakes.vendors import FakeVendor, Step, chat, messages, responses, sse
from fakes.vendors.script import BREAK

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "5"))
DIALECTS = {"completions": chat, "responses": responses, "messages": messages}


class Course(FakeVendor):
    """Makes the calls in turn. It checks no request, because peers send fields that we do not."""

    def begin(self, calls):
        self.calls, self.arrived, self.answered, self.peak = calls, [], [], 0
        self.first = self.last = self.process = None

    def answer(self, request):
        arrived, body = time.perf_counter(), json.loads(request.data)
        if not (dialect := DIALECTS.get(urlsplit(request.path).path.rpartition("/")[2])):
            return Step(status=404), None
        step = Step("Done.")
        if body.get("tools"):  # Or else it is a side request, as for a title.
            done = len(self.arrived)
            step = Step(calls=self.calls[done : done + 1]) if done < len(self.calls) else step
            self.first, self.last = self.first or body, request.data
            self.arrived.append(arrived)
            if done and done % 25 == 0:
                self.peak = max(self.peak, memory_of(self.process))
        events = dialect.events(step, body, os.urandom(5).hex())
        chunks = sse(*(event for event in events if event is not BREAK))
        if body.get("tools"):
            self.answered.append(time.perf_counter())
        return step, chunks

    def gaps(self):
        pairs = zip(self.answered, self.arrived[1:], strict=False)
        return [(asked - answered) * 1000 for answered, asked in pairs]


def memory_of(process):
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += each.memory_info().rss
    return total / 2**20


def launcher(agent, course, home):
    """Sets up the agent and a project. Returns what runs it through some calls."""
    project = home / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    for number in range(500):
        (project / f"{number}.txt").write_text(f"mark{number}mark\n" + "A line of text.\n" * 10)
    for name, text in agent.files.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text.replace("URL", course.root))
    environment = {
        name: value.replace("URL", course.root) for name, value in agent.environment.items()
    }
    environment |= {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    # Whatever a peer would send elsewhere ends at our server.
    environment |= {"HTTPS_PROXY": course.root, "NO_PROXY": "127.0.0.1"}

    def run(calls, **variables):
        course.begin(calls)
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        started = time.perf_counter()
        course.process = psutil.Popen(
            agent.command, cwd=project, env=environment | variables, **pipes
        )
        try:
            output = course.process.communicate(timeout=600)[0]
        finally:
            with suppress(psutil.Error):
                course.process.kill()
        ended = time.perf_counter()
        assert (course.process.returncode, len(course.arrived)) == (0, len(calls) + 1), output
        assert not calls or f"mark{len(calls) - 1}mark".encode() in course.last, agent.name
        return (course.arrived[0] - started) * 1000, (ended - started) * 1000

    return run
