"""`/ship` with the real gh, which talks to a GitHub of ours over a Unix socket."""

import json
import os
import re
import shutil
import socketserver
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from fakes.github import HOST, NEVER, SITUATIONS, URL, pull_request, run
from fakes.shipping import Shipyard

GH = shutil.which(os.environ.get("REAL_GH", "gh"))
TOKEN = "invented-for-this-test"


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.headers["Authorization"] == f"token {TOKEN}"
        name = re.search(r"(?:query|mutation) (\w+)", asked["query"])[1]
        body = json.dumps({"data": getattr(self, name)(**asked.get("variables") or {})}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

    def PullRequestList(self, headBranch, state, limit, endCursor=0, **_):
        known = self.server.pull_requests
        found = [_node(e) for e in known if e["headRefName"] == headBranch and e["state"] in state]
        return {"repository": {"pullRequests": _page(found, endCursor, limit)}}

    def PullRequestByNumber(self, pr_number, **_):
        return {"repository": {"pullRequest": _node(self._numbered(pr_number))}}

    def PullRequestStatusChecks(self, id, endCursor):
        return {"node": _node(self._numbered(int(id)), endCursor)}

    def PullRequestForBranch(self, **_):
        return {"repository": {"pullRequests": {"nodes": []}, "defaultBranchRef": {"name": "main"}}}

    def RepositoryInfo(self, owner, name):
        facts = {"id": f"{owner}/{name}", "name": name, "owner": {"login": owner}}
        return {"repository": facts | {"defaultBranchRef": {"name": "main"}}}

    def Issue_fields(self):
        return {"Issue": {"fields": []}}

    def PullRequestCreate(self, input):
        self.server.created.append(input)
        return {"createPullRequest": {"pullRequest": {"id": "7", "url": URL}}}

    def _numbered(self, number):
        return next(each for each in self.server.pull_requests if each["number"] == number)


def _page(nodes, cursor, size):
    end = int(cursor) + size
    more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
    return {"nodes": nodes[int(cursor) : end], "pageInfo": more, "totalCount": len(nodes)}


def _node(found, cursor=0):
    """As the API has it: nested, in pages, and with null for what is not there."""
    checks = []
    for check in found["statusCheckRollup"]:
        node = {key: None if value in ("", NEVER) else value for key, value in check.items()}
        if "context" in node:
            node["createdAt"] = node.pop("startedAt")
        else:
            node["checkSuite"] = {"workflowRun": {"workflow": {"name": node.pop("workflowName")}}}
        checks.append(node)
    rollup = {"contexts": _page(checks, cursor, 100)} if checks else None
    commits = {"nodes": [{"commit": {"statusCheckRollup": rollup}}]}
    return found | {"id": str(found["number"]), "statusCheckRollup": commits}


@pytest.fixture
def github(kit, monkeypatch):
    assert GH, "Put gh on PATH, or name it in REAL_GH."
    kit.enable("ship", "checks", "shell", "permissions", "secrets", "sandbox", "scorecard")
    with (
        tempfile.TemporaryDirectory() as folder,  # A socket's path must be short.
        socketserver.UnixStreamServer(f"{folder}/socket", GitHub) as server,
    ):
        server.pull_requests, server.created = [], []
        kit.write(f"{folder}/config.yml", f'version: "1"\nhttp_unix_socket: {folder}/socket\n')
        settings = {"CONFIG_DIR": folder, "HOST": HOST, "ENTERPRISE_TOKEN": TOKEN}
        for name, value in (settings | {"NO_UPDATE_NOTIFIER": "1", "TELEMETRY": "false"}).items():
            monkeypatch.setenv(f"GH_{name}", value)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def yard(kit, monkeypatch, github):
    return Shipyard(kit, monkeypatch)


def use_the_real_gh(yard):
    yard.gh_program.unlink(missing_ok=True)
    yard.gh_program.symlink_to(GH)


@pytest.mark.parametrize("name", SITUATIONS)
async def test_status_and_that_the_stand_in_prints_the_same(kit, yard, github, name):
    github.pull_requests, shown, remotes = SITUATIONS[name]
    yard.name_remotes(remotes)
    yard.gh(*github.pull_requests)
    await kit.command("/ship status")
    words = yard.gh_arguments
    real, ours = (
        json.loads(subprocess.check_output([program, *words], cwd=kit.project))
        for program in (GH, yard.gh_program)
    )
    assert ours == real
    use_the_real_gh(yard)
    assert shown in await kit.command("/ship status")


@pytest.mark.parametrize(
    ("situation", "head"), [("no checks", "add-a"), ("from our fork", "us:add-a")]
)
async def test_from_main_to_a_verified_pull_request(kit, yard, github, situation, head):
    use_the_real_gh(yard)
    yard.git("switch", "main")
    kit.write("a.txt", "a")
    kit.model.says("Add a")
    await kit.command("/ship commit --all --yes")
    await kit.command("/ship push --yes")
    yard.name_remotes(SITUATIONS[situation].remotes)
    assert f"Opened a draft pull request: {URL}" in await kit.command("/ship pr --yes")
    (made,) = github.created
    wanted = {"repositoryId": "acme/app", "baseRefName": "main", "headRefName": head}
    assert made == made | wanted | {"title": "Add a", "draft": True}
    github.pull_requests = [pull_request(run("CANCELLED"), run("SUCCESS", 2), state="MERGED")]
    assert "1: merged, checks passing" in await kit.command("/scorecard verify 1")
