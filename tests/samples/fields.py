"""The fields that commands print with --json, over a sample, which scripts rely on."""

import json
import re
from importlib.metadata import entry_points

LINES = """
add-directory
agent list
agent show explore
auth status
budget
checkpoints --project
config show model
crew status starter
doctor models
eval --list
identity list
instructions
machine list
machine show spare
memory list
memory search hot
mode
model
path diff main
paths
permissions explain Bash(make)
permissions list
person list starter
person show starter owner
plan show
plugin list
plugin marketplace list
profile list
profile show work
reflect list
route status
sandbox
schedule list
scope progress menu prices
scope show menu prices
scorecard
scorecard pr 1
scorecard prs
session list
session search café
session show menu
skill list
skill show lint-kit:lint
style
task list
team board starter
team edges starter
team fleet starter
team health starter
team list
team row list starter
team seat dev-build@starter
todos
tools
undo --project --dry-run
usage
"""


async def json_fields(kit):
    """Lines such as `task list: [].state`."""
    kit.enable(*entry_points(group="harmless").names)
    found = set()
    for line in LINES.strip().splitlines():
        printed = json.loads(await kit.command(f"/{line} --json"))
        found |= {f"{line}: {path}" for path in _paths(printed, "")}
    return found


def _paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            if re.fullmatch("[a-z_]+", key):
                yield f"{path}.{key}"
                yield from _paths(inner, f"{path}.{key}")
            else:  # A date, an id or a name is data, and no field.
                yield from _paths(inner, f"{path}.*")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, f"{path}[]")
