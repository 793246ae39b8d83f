"""Pull requests as gh prints them, and what `/ship status` should make of each situation."""

from typing import NamedTuple

HOST = "github.example.invalid"
URL = f"https://{HOST}/acme/app/pull/7"
NEVER = "0001-01-01T00:00:00Z"


def _time(minute):
    return NEVER if minute is None else f"2026-03-04T10:{minute:02}:00Z"


def run(conclusion, start=0, end=None, name="test", workflow="CI"):
    """With no conclusion it is under way, and with no start either, queued."""
    return {
        "__typename": "CheckRun",
        "name": name,
        "workflowName": workflow,
        "status": "COMPLETED" if conclusion else "QUEUED" if start is None else "IN_PROGRESS",
        "conclusion": conclusion,
        "startedAt": _time(start),
        "completedAt": _time(end or start + 1) if conclusion else NEVER,
        "detailsUrl": "",
    }


def status(state, start=0):
    facts = {"context": "deploy", "state": state, "targetUrl": "", "startedAt": _time(start)}
    return {"__typename": "StatusContext", **facts}


def pull_request(*checks, number=7, owner="acme", **fields):
    return {
        "number": number,
        "url": f"https://{HOST}/acme/app/pull/{number}",
        "title": "Add a",
        "state": "OPEN",
        "isDraft": True,
        "reviewDecision": "",
        "mergeable": "MERGEABLE",
        "headRefName": "feature",
        "isCrossRepository": owner != "acme",
        "headRepositoryOwner": {"id": f"U_{owner}", "login": owner},
        "statusCheckRollup": list(checks),
    } | fields


class Situation(NamedTuple):
    pull_requests: list
    shown: str
    remotes: dict = {"origin": f"https://{HOST}/acme/app.git"}


def _checks(shown, *checks):
    return Situation([pull_request(*checks)], f"Checks: {shown}\n")


_OURS, _NONE = f"{URL}\n", "has no open pull request"
_FORK = {"origin": f"git@{HOST}:Us/app.git", "upstream": f"https://{HOST}/acme/app"}
_STRANGERS = [pull_request(number=number, owner=f"fork{number}") for number in range(140, 8, -1)]
_MANY = [run("SUCCESS", name=f"job{number}") for number in range(120)]
SITUATIONS = {
    "no checks": _checks("none"),
    "cancelled, then passed": _checks("passing", run("CANCELLED", 0, 3), run("SUCCESS", 2)),
    "failed, then passed": _checks("passing", run("SUCCESS", 5), run("FAILURE")),
    "passed, then failed": _checks("failing (test)", run("FAILURE", 5), run("SUCCESS")),
    "failed, and running again": _checks("pending", run("FAILURE"), run("", 5)),
    "cancelled, and queued again": _checks("pending", run("CANCELLED"), run("", None)),
    "only cancelled": _checks("failing (test)", run("CANCELLED"), run("CANCELLED")),
    "two runs side by side": _checks("failing (test)", run("FAILURE", 0, 4), run("SUCCESS", 1)),
    "two workflows": _checks("failing (test)", run("FAILURE"), run("SUCCESS", 5, workflow="Docs")),
    "a status that recovered": _checks("passing", status("ERROR"), status("SUCCESS", 5)),
    "a status that waits": _checks("pending", run("SKIPPED"), status("PENDING")),
    "a failure past the first page": _checks("failing (test)", *_MANY, run("TIMED_OUT")),
    "forks with the same branch": Situation([*_STRANGERS, pull_request()], _OURS),
    "only a fork's": Situation(_STRANGERS[:1], _NONE),
    "a fork that is gone": Situation([pull_request(owner="")], _NONE),
    "only a merged one": Situation([pull_request(state="MERGED")], _NONE),
    "from our fork": Situation([pull_request(number=8), pull_request(owner="us")], _OURS, _FORK),
    "only upstream's": Situation([pull_request()], _NONE, _FORK),
    "after a transfer": Situation([pull_request()], _OURS, {"origin": f"https://{HOST}/old/app"}),
}
