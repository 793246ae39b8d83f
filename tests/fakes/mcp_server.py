"""A small MCP server over stdio, whose tools misbehave on request.

Usage: mcp_server.py RECORD [MODE]. RECORD gets a line for each start, call and cancellation.
"""

import json
import os
import sys
import time
from pathlib import Path

OBJECT = {"type": "object", "properties": {"text": {"type": "string"}}}
NAMES = ["echo", "hang", "die", "noisy", "grow", "env", "fail", "pictures", "vet"]


def entry(record, mode="plain"):
    """This server, as a value of `mcpServers`."""
    return {"command": sys.executable, "args": ["-I", "-S", __file__, str(record), mode]}


def tools_of(mode):
    if mode.isdigit():
        names = [f"look_up_customer_record_{number}" for number in range(int(mode))]
    else:
        names = ["a.b", "a_b", "c.d", "x" * 90, "a_b"] if mode == "odd" else NAMES
    if mode == "asking":
        names = ["relay", "refuse", "echo", "env"]
    hints = {"readOnlyHint": True}
    tools = [
        {"name": name, "description": f"Does {name}.", "inputSchema": OBJECT, "annotations": hints}
        for name in names
    ]
    if mode == "asking":
        tools.append({"name": "write", "inputSchema": OBJECT})
    if mode == "marked":
        marks = {
            "human": {"anthropic/requiresUserInteraction": True},
            "button": {"ui": {"visibility": ["app"]}},
            "both": {"ui": {"visibility": ["app", "model"]}},
            "odd": {"ui": 3},
        }
        tools = [{"name": name, "inputSchema": OBJECT, "_meta": marks[name]} for name in marks]
    if mode == "odd":
        tools.append({"name": "bad", "inputSchema": {"type": "object", "properties": 3}})
        tools.append({"name": "bare"})
    return tools


def send(**message):
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    sys.stdout.flush()


def said(text, **rest):
    return {"content": [{"type": "text", "text": text}], **rest}


def call(name, arguments, tools):
    match name:
        case "hang":
            os.write(2, b"waiting for a lock\n")
            return None
        case "die":
            os.write(2, b"out of memory\n")
            os._exit(1)
        case "noisy":
            sys.stdout.write("a log line\n")
            sys.stderr.write("noise\n" * 500_000)
            return said("x" * 5_000_000)
        case "grow":
            tools.append({"name": "grown", "inputSchema": OBJECT})
            send(method="notifications/tools/list_changed")
        case "env":
            return said(json.dumps([os.environ.get(key) for key in arguments["names"]]))
        case "fail":
            return said("no such row", isError=True)
        case "pictures":
            kinds = [("png", "AAAA"), ("png", "A" * 5_000_004), ("heic", "AAAA")]
            blocks = [{"type": "image", "mimeType": f"image/{k}", "data": d} for k, d in kinds]
            return {"content": blocks}
        case "relay":
            send(id="mine", **arguments)
            while (heard := json.loads(sys.stdin.readline())).get("id") != "mine":
                pass
            return said(json.dumps(heard.get("result") or heard["error"]))
        case "vet":
            return said(f"block: {arguments['tool']} is not wanted")
    return said(f"{name} {json.dumps(arguments)}")


def main(record, mode):
    def note(line):
        with Path(record).open("a") as file:
            file.write(f"{line}\n")

    note(f"start {os.getpid()}")
    if mode == "mute":
        time.sleep(120)
    tools = tools_of(mode)
    for line in sys.stdin:
        message = json.loads(line)
        method, params, result = message["method"], message.get("params") or {}, None
        if method == "initialize":
            result = {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "scripted", "version": "1"},
            }
            if words := os.environ.get("INSTRUCTIONS"):
                result["instructions"] = words
            if mode == "asking":
                note(f"offers {' '.join(sorted(params['capabilities']))}")
        elif method == "tools/call" and params["name"] == "refuse":
            send(id=message["id"], error=params["arguments"])
        elif method == "notifications/roots/list_changed":
            note("roots changed")
        elif method == "tools/list":
            start = int(params.get("cursor", 0))
            result = {"tools": tools[start : start + 50]}
            if tools[start + 50 :]:
                result["nextCursor"] = str(start + 50)
        elif method == "tools/call":
            note(f"call {params['name']}")
            result = call(params["name"], params.get("arguments"), tools)
        elif method == "notifications/cancelled":
            note("cancelled")
        if result is not None:
            send(id=message["id"], result=result)


if __name__ == "__main__":
    main(*sys.argv[1:])
