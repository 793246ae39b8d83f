"""Whatever a site, Ollama or a language server sends gets a result or a clear error, and soon."""

import json
import sys

import httpx
import pytest

from fakes.fuzzing import ROUNDS, as_bytes, cases_of, fuzzed, mutated_json, watched
from fakes.local_servers import FakeOllama
from harmless_hookspecs import ToolError
from harmless_lsp.pool import server_for
from harmless_lsp.queries import lsp
from harmless_web.markup import markdown_of, soup_of

pytestmark = pytest.mark.timeout(180 * ROUNDS)

PAGES = (
    '<!doctype html><meta charset="utf-8"><title>A &amp; b</title><base href="/c/"><main>'
    '<h1>D&#233;</h1><p><a href="e?f#g" title="h"><b>I</b></a><br><img src="//j.example:1/k">',
    '<ol start="2"><li>A<ul><li><code>`b`</code></li></ul></li></ol><blockquote><pre> c\n</pre>',
    '<table><thead><tr><th colspan="2">A</th></tr></thead><tr><td>b</td><td>c</td></tr></table>',
    "<body><nav>A</nav><!-- b --><![CDATA[c]]><?d?><script>e</script><dl><dt>F<dd>g</dl><video>",
)


@fuzzed(*PAGES, errors=ToolError, cases=100)
def test_pages(text):
    markdown_of(soup_of(as_bytes(text), None), httpx.URL("http://a.example/"))


class RawOllama(FakeOllama):
    data = b""

    def _chat(self, body, weights):
        self.chats.append(body)
        data, self.data = self.data, b""
        return 200, [data or b'{"message": {"content": "Done."}, "done": true}\n']


OLLAMA_LINES = (
    '{"message": {"role": "assistant", "content": "A", "thinking": "B"}, "done": false}',
    '{"message": {"tool_calls": [{"id": "a", "function": {"name": "b", "arguments": {"c": 1}}}]}}',
    '{"done": true, "done_reason": "stop", "prompt_eval_count": 900, "eval_count": 5}',
    '{"error": "It broke."}',
)


async def test_lines_from_ollama(kit):
    with RawOllama() as server:
        kit.enable("local")
        kit.settings |= {"model": "mine/small", "max_retries": 0}
        kit.settings["connections.mine"] = {"provider": "ollama", "base_url": server.root}
        outcomes = set()
        for line in cases_of("ollama", OLLAMA_LINES, 25, mutated_json):
            server.data = as_bytes(f"{OLLAMA_LINES[0]}\n{line}\n{OLLAMA_LINES[2]}\n")
            with watched(line):
                session = await kit.harness.new_session()
                result = await session.prompt("Go.")
                outcomes.add(result.outcome)
                await session.close()
                resumed = await kit.harness.resume_session(session.id)
                result = await resumed.prompt("Go on.")
                assert result.text == "Done.", result.error
                await resumed.close()
    assert {"done", "failed"} <= outcomes


# It starts properly, answers the next request with the file `reply`, and ends.
LANGUAGE_SERVER = r"""
import os
def wait_for(word, heard=b""):
    while word not in heard:
        heard += os.read(0, 65536) or os._exit(0)
wait_for(b'"id": 1')
body = b'{"id": 1, "result": {"capabilities": {"diagnosticProvider": {}}}}'
os.write(1, b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
wait_for(b'"id": 2')
open(1, "wb").write(open("reply", "rb").read())
"""
PLACE = '{"uri": "file://HERE", "range": {"start": {"line": 0, "character": 1}}}'
MESSAGES = (
    f'{{"id": 2, "result": [{PLACE}]}}',
    '{"id": 2, "result": {"items": [{"severity": 2, "message": "a", "range": {"start": '
    '{"line": 0, "character": 1}}}]}}',
    '{"id": 2, "error": {"code": 1, "message": "a"}}',
    '{"id": 2, "method": "workspace/configuration", "params": {"items": [{}]}}',
)


def framed(body):
    return f"Content-Length: {len(as_bytes(body))}\r\nContent-Type: a\r\n\r\n{body}"


async def test_messages_from_a_language_server(kit):
    command = json.dumps([sys.executable, "-IS", "-c", LANGUAGE_SERVER])
    kit.write(
        kit.home / "config.toml", f'[lsp.servers.a]\ncommand = {command}\nextensions = ["py"]'
    )
    kit.enable("lsp")
    path = kit.write("a.py", "one = 1\n")
    kit.harness.trust.grant([])
    await kit.stop()
    session, answered = await kit.session(), set()
    bodies = [*MESSAGES, *cases_of("lsp", MESSAGES, 12, mutated_json)]
    whole = cases_of("framing", [f"log\n{framed(MESSAGES[3])}{framed(MESSAGES[0])}"], 12)
    bodies.append("[" * 15_000)
    for text in [*(framed(body.replace("HERE", str(path))) for body in bodies), *whole]:
        (kit.project / "reply").write_bytes(as_bytes(text))
        asked = ("diagnostics", "a.py", None, None)
        server = await server_for(session, path)
        with watched(text, ToolError):
            result = await lsp.run(
                session, *(asked if "sever" in text else ("definition", "a.py", 1, 1))
            )
            answered.add(result.text)
        with watched(text):
            await server.connection.ended
    assert {"a.py:1:2", "1:2: warning: a"} <= answered
