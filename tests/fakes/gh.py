"""A quick stand-in for the program gh. tests/oracles/test_gh.py holds it against the real one."""

import json
import os
import sys


def main(folder, words):
    with open(os.path.join(folder, "gh.json")) as file:
        state = json.load(file)
    with open(os.path.join(folder, "gh.arguments"), "w") as file:
        json.dump(words, file)
    if state["error"]:
        sys.exit(state["error"])
    flags = dict(word[2:].split("=", 1) for word in words if word[:2] == "--" and "=" in word)
    known = state["pull_requests"]

    def export(found, most_checks=None):
        found = found | {"statusCheckRollup": found["statusCheckRollup"][:most_checks]}
        return {field: found[field] for field in flags["json"].split(",")}

    if words[:2] == ["pr", "create"]:
        return state["created"]
    if words[:2] == ["pr", "view"]:
        return json.dumps(export(next(each for each in known if each["url"] == words[-1])))
    assert words[:2] == ["pr", "list"], words
    listed = [e for e in known if (e["headRefName"], e["state"]) == (flags["head"], "OPEN")]
    return json.dumps([export(each, 100) for each in listed[: int(flags.get("limit", 30))]])


if __name__ == "__main__":
    print(main(sys.argv[1], sys.argv[2:]))
