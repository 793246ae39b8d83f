import json
import shlex
import subprocess

import pytest

from fakes.github import SITUATIONS, URL, pull_request, run, status
from fakes.shipping import TOKEN


@pytest.mark.parametrize("branch", ["topic", "+main", "a;b$(c)'é"])
async def test_pushes_this_branch_alone_and_sets_its_upstream(kit, yard, branch):
    yard.git("switch", "-c", branch)
    yard.commit("a.txt", "a")
    yard.git("tag", "-am", "v1", "v1")
    yard.git("config", "push.followTags", "true")
    before = yard.pushed()
    assert "Pushed 1 commit" in await kit.command("/ship push -y")
    assert yard.pushed() == before | {branch: yard.git("rev-parse", "HEAD")}
    assert yard.git("config", f"branch.{branch}.merge") == f"refs/heads/{branch}"
    assert "up to date" in await kit.command("/ship push")


async def test_never_forces(kit, yard):
    yard.commit("a.txt", "a")
    yard.git("push", "origin", "feature")
    before = yard.pushed()
    yard.git("commit", "--amend", "-m", "Other")
    yard.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    assert "never forced" in await yard.fails("/ship push -y")
    yard.git("update-ref", "-d", "refs/remotes/origin/feature")
    assert "rejected" in await yard.fails("/ship push -y")
    await yard.fails("/ship push --force", 2)
    await yard.fails("/ship push --remote=--force", 2)
    assert yard.pushed() == before


async def test_scans_every_commit_and_message_that_would_go(kit, yard):
    yard.commit("a.txt", TOKEN)
    leak = yard.git("rev-parse", "--short", "HEAD")
    yard.commit("a.txt", "clean", f"Remove\n\n{TOKEN}")
    yard.git("mv", "app.py", ".env")
    yard.git("commit", "-m", "Rename")
    said = await yard.fails("/ship push -y")
    assert f"a.txt:1 in commit {leak}" in said
    assert "message:3 in commit" in said
    assert ".env:1 in commit" in said
    assert list(yard.pushed()) == ["main"]


async def test_a_conflict_during_and_after_its_merge(kit, yard):
    yard.commit("app.py", "one = 2\n")
    yard.git("switch", "-c", "other", "main")
    yard.commit("app.py", "one = 3\n")
    with pytest.raises(subprocess.CalledProcessError):
        yard.git("merge", "feature")
    said = await yard.fails("/ship commit --all -y")
    assert "app.py is not merged" in said
    assert "a merge is under way" in said
    yard.git("commit", "-am", "Merge")
    assert "app.py:1 in commit" in await yard.fails("/ship push -y")
    yard.git("switch", "--detach", "main")
    assert "on no branch" in await yard.fails("/ship push -y")


async def test_pull_request_with_and_without_gh(kit, yard):
    yard.commit("a.txt", "a", "--web $(id)")
    assert "/ship push" in await yard.fails("/ship pr -y")
    yard.git("push", "origin", "feature")
    await yard.fails("/ship pr -y --base nowhere", 2)
    await yard.fails("/ship pr -y --base feature")
    printed = (await kit.command("/ship pr")).partition("run:\n")[2]
    yard.gh()
    await yard.fails("/ship pr", 4)
    assert yard.gh_arguments is None
    assert await kit.command("/ship pr -y") == f"Opened a draft pull request: {URL}"
    assert yard.gh_arguments == [
        *("pr", "create", "--draft", "--base=main", "--head=feature", "--title=--web $(id)"),
        "--body=- --web $(id)\n\nTests: not run.",
    ]
    assert shlex.split(printed) == ["gh", *yard.gh_arguments]


async def test_status(kit, yard):
    assert "gh pr list --head=feature" in await yard.fails("/ship status")
    yard.gh()
    assert "no open pull request" in await kit.command("/ship status")
    yard.gh_program.write_text("#!/bin/sh\necho '<html>'")
    assert "cannot be read" in await yard.fails("/ship status")
    checks = run("FAILURE", name="lint"), status("PENDING")
    yard.gh(pull_request(*checks, title="\x1b[2J", reviewDecision="CHANGES_REQUESTED"))
    said = await kit.command("/ship status")
    assert "State: draft\nChecks: failing (lint)\nReview: changes requested" in said
    assert "\x1b" not in said
    assert json.loads(await kit.command("/ship status --json"))["failing"] == ["lint"]


async def test_status_finds_our_pull_request_and_each_checks_latest_run(kit, yard):
    for name, (pull_requests, shown, remotes) in SITUATIONS.items():
        yard.name_remotes(remotes)
        yard.gh(*pull_requests)
        assert shown in await kit.command("/ship status"), name
        if "upstream" in remotes:
            yard.git("remote", "remove", "upstream")


async def test_a_deny_rule_keeps_gh_from_running(kit, yard):
    kit.settings["permissions.deny"] = ["Bash(gh *)"]
    yard.commit("a.txt", "a")
    yard.git("push", "origin", "feature")
    yard.gh()
    for line in "/ship status", "/ship pr -y":
        assert "denies" in await yard.fails(line)
    assert yard.gh_arguments is None
