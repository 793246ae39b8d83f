"""The invocation for macOS, which can be checked anywhere."""

import re

from harmless_sandbox.policy import Policy
from harmless_sandbox.seatbelt import Seatbelt

PROJECT = '/Users/a/x")) (allow default) ;'


def test_paths_are_parameters_and_the_deepest_rule_comes_last():
    data, tree, hook = (f"{PROJECT}/{name}" for name in ("own/data", "own/data/tree", "hook"))
    policy = Policy((tree, PROJECT), hidden=(data,), protected=(hook,), names=(".envrc",))
    (program, flag, profile, *parameters, end), _ = Seatbelt().wall(policy, serving=True)
    assert (program, flag, end) == ("/usr/bin/sandbox-exec", "-p", "--")
    assert "Users" not in profile
    assert profile.startswith("(version 1)\n(deny default)\n")
    assert profile.count("(") == profile.count(")")
    assert r"\.envrc" in profile
    paths = dict(parameter.removeprefix("-D").split("=", 1) for parameter in parameters)
    rules = re.findall(r'\((\w+ \S+) \(\w+ \(param "(\w+)"', profile)
    assert [(rule, paths[name]) for rule, name in rules if paths[name].startswith(PROJECT)] == [
        ("allow file-read-data", PROJECT),
        ("allow file-write*", PROJECT),
        ("deny file-read-data", data),
        ("deny file-write*", data),
        ("allow file-read-data", tree),
        ("allow file-write*", tree),
        ("deny file-write*", hook),
        ("deny file-write-unlink", PROJECT),
        ("deny file-write-unlink", f"{PROJECT}/own"),
        ("deny file-write-unlink", tree),
    ]


def test_the_network_ends_at_loopback():
    assert "network" not in Seatbelt().wall(Policy(), serving=False)[0][2]
    lines = Seatbelt().wall(Policy(), serving=True)[0][2].splitlines()
    assert {'"localhost:*"' in line for line in lines if "network" in line} == {True}
