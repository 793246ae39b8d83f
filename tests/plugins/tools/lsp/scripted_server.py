"""A language server that finds fault with each BAD. Its argument says how it behaves."""

import json
import os
import sys
import threading
import time

PULLING = ("pull", "late", "recording", "rust-analyzer", "loading")
mode, texts, loaded = sys.argv[1], {}, threading.Event()


def send(**message):
    body = json.dumps(message).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def faults(text):
    return [
        {"range": {"start": {"line": number, "character": units}}, "message": "bad\nword"}
        for number, line in enumerate(text.split("\n"))
        if "BAD" in line
        for units in [len(line[: line.index("BAD")].encode("utf-16-le")) // 2]
    ]


def finish_loading():
    loaded.set()
    send(method="experimental/serverStatus", params={"quiescent": True})


with open("pids", "a") as pids:
    print(os.getpid(), file=pids)
print("scripted complaint", file=sys.stderr, flush=True)
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    method, params = message.get("method"), message.get("params") or {}
    document = params.get("textDocument", {})
    if mode == "mute":
        continue
    if mode == "recording":
        with open("heard", "a") as heard:
            print(json.dumps(message), os.environ.get("GIVEN"), file=heard)
    if method == "initialize":
        while mode == "late" and not os.path.exists("go"):
            time.sleep(0.01)
        send(id="q", method="workspace/configuration", params={"items": [{"section": "a.b"}]})
        offers = {"diagnosticProvider": {}} if mode in PULLING else {}
        if mode == "typescript":
            offers = {"executeCommandProvider": {"commands": ["typescript.tsserverRequest"]}}
        send(id=message["id"], result={"capabilities": offers, "serverInfo": {"name": mode}})
    elif method == "initialized" and mode == "rust-analyzer":
        threading.Timer(0.1, finish_loading).start()
    elif method in ("textDocument/didOpen", "textDocument/didChange"):
        text = texts[document["uri"]] = params.get("contentChanges", [document])[0]["text"]
        if "CRASH" in text:
            sys.exit(7)
        if mode == "push" or (mode == "quiet" and faults(text)):
            report = {"uri": document["uri"], "version": document["version"]}
            publish = "textDocument/publishDiagnostics"
            send(method=publish, params={**report, "diagnostics": faults(text)})
            send(method=publish, params={**report, "version": 0, "diagnostics": faults("BAD")})
    elif method == "workspace/executeCommand":
        kind, about = params["arguments"]
        starts = [fault["range"]["start"] for fault in faults(texts[about["file"]])]
        places = [{"line": at["line"] + 1, "offset": at["character"] + 1} for at in starts]
        body = [{"start": at, "text": "bad word", "category": "error"} for at in places]
        send(id=message["id"], result={"body": body * kind.startswith("semantic")})
    elif method == "textDocument/diagnostic" and mode == "rust-analyzer" and not loaded.is_set():
        send(id=message["id"], result={"kind": "full", "items": []})
    elif method == "textDocument/diagnostic" and mode == "rust-analyzer" and message["id"] % 2:
        send(id=message["id"], error={"code": -32801, "message": "content modified"})
    elif method == "textDocument/diagnostic" and mode == "loading" and not loaded.is_set():
        loaded.set()
        send(id=message["id"], error={"code": -32603, "message": "loading"})
    elif method == "textDocument/diagnostic":
        send(id=message["id"], result={"kind": "full", "items": faults(texts[document["uri"]])})
    elif method == "textDocument/definition" and mode == "garbage":
        print("Content-Length: 5\r\n\r\nhello", flush=True)
    elif method == "textDocument/definition" and mode == "deep":
        print("Content-Length: 99000\r\n\r\n" + "[" * 99_000, flush=True)
    elif method == "textDocument/definition" and mode == "huge":
        print("Content-Length: 99000000\r\n\r", flush=True)
    elif method == "textDocument/definition" and mode == "noisy":
        print("x" * 5_000_000, file=sys.stderr, flush=True)
        print("log\r\n\r\n" + "x" * 5_000_000, end="", flush=True)
        place = {"uri": document["uri"], "range": {"start": params["position"]}}
        send(id=message["id"], result=[place] * 250, padding="x" * 5_000_000)
    elif method == "textDocument/definition" and mode == "shapeless":
        send(id=message["id"], result=[{"uri": 3}])
    elif method == "textDocument/definition" and mode == "refusing":
        send(id=message["id"], error={"code": -32601, "message": "not offered"})
    elif method in ("shutdown", "textDocument/definition", "textDocument/references"):
        send(id=message["id"], result=None)
    elif method == "exit":
        break
