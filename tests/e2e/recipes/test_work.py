"""The recipes for everyday work, and for delivering it."""

import json
import re
import shlex
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from fakes import mcp_server
from fakes.counterparts import counterpart
from fakes.github import URL
from fakes.grading import graded
from fakes.local_servers import FakeOllama, Weights
from fakes.pages import BLOCKS, ROOT
from fakes.reader import (
    CHAT,
    FILES,
    MENDED,
    MENDING,
    PROMPT,
    QUESTION,
    YES,
    calls,
    recipe,
    require_shown,
)
from fakes.shipping import Shipyard
from fakes.site import Site

SPEC = "# Export\n\n## Goal\nExport notes.\n\n## Done criteria\n- Two is two\n"
MESSAGE = "Export notes as CSV"
AUTO = "harmless --permission-mode accept-edits"


def sample(page, language, words=""):
    return next(
        b.text for b in BLOCKS if (b.page, b.language) == (page, language) and words in b.text
    )


@recipe("README: harmless -c")
def test_first_steps(reader, block):
    reader.follow(block, CHAT, ("Hello there", "/quit"), "Done.")


@recipe("frontends/tui: harmless chat")
def test_ways_to_start(reader, block):
    reader.follow(block, CHAT, ("Done.", "/quit"), ("fix the failing test", "/quit"), CHAT)
    assert "run_shell" not in reader.sent


@recipe("sessions: --resume 3f2a")
def test_going_on(reader, block):
    new, latest, by_id, pick = block.lines
    reader.run(new)
    reader.run(latest)
    (folder,) = reader.kit.home.glob("sessions/*/*")
    reader.own["3f2a"] = folder.name[:4]
    reader.run(by_id)
    assert re.search("fix the failing test.*now add another.*go on", reader.sent)
    reader.talk(pick, QUESTION, "1", "now add another", None, PROMPT, "/quit")


@recipe("frontends/print: jq -r")
def test_a_stream_through_jq(reader, block):
    counterpart("jq", "install jq")
    reader.model.then(calls("read_file", path="a.txt"))
    reader.follow(block, "Read\nDone.\n")


@recipe("frontends/print: --json-schema")
def test_a_reply_for_a_program(reader, block):
    counterpart("jq", "install jq")
    reader.model.then('{"tests": 4711}')
    reader.follow(block, "4711\n")


@recipe("frontends/sessions: --name parser")
def test_named_sessions(reader, block):
    reader.model.then("It was an empty line.")
    reader.follow(block, *[("an empty line", "/quit")] * 2, "parser", "Exported")
    assert "It was an empty line." in reader.read("parser.md")


@recipe("configuration: config set")
def test_settings(reader, block):
    reader.follow(block, "local/model", "default", "Set", "Set", "no longer set")
    assert "max_steps = 50" in reader.read(".harmless/config.toml")
    assert "accept-edits" not in reader.run("harmless config")


@recipe("configuration: trust --revoke")
def test_trust(reader, block):
    reader.kit.write(".harmless/config.toml", 'permissions.allow = ["Bash(make *)"]')
    reader.follow(block, ("Bash(make *)", None, *YES), "rusted", "no longer trusted")


@recipe("providers: --effort high")
def test_choosing_a_model(reader, block):
    reader.follow(block, "Done.")
    sent = reader.model.bodies[-1]
    assert (sent["model"], sent["output_config"]["effort"]) == ("claude-opus-5-5", "high")


@recipe("providers/openrouter")
def test_openrouter(reader, block):
    reader.model.like = "openrouter"
    reader.model.models, reader.own["VENDOR/MODEL"] = ["acme/large"], "acme/large"
    reader.follow(block, "openrouter/acme/large", CHAT)
    assert reader.model.bodies[-1]["model"] == "acme/large"


@recipe("providers/local")
def test_a_local_server(reader, block):
    with FakeOllama(["Done."] * 4, models={"qwen3-coder:latest": Weights(32_768)}) as server:
        reader.setenv(server.variable, server.url)
        reader.follow(block, "ollama/qwen3-coder", CHAT, CHAT)


@recipe("providers/mock: --mock-script")
def test_a_script(reader, block):
    reader.kit.write("script.toml", sample("providers/mock", "toml", "[[reply]]"))
    reader.kit.write("README.md", "A small shop.")
    reader.follow(block, "A small shop.")


@recipe("security: accept-edits", "guards/permissions: mode auto", "delivery/checks")
def test_a_fix_needs_no_question(reader, block):
    reader.start_repository()
    reader.model.then(*MENDING, calls("run_shell", command="python3 -m unittest discover tests"))
    reader.follow(block)
    assert "Ran 1 test" in reader.model.bodies[-1]["messages"][-1]["content"]
    assert reader.read("calc.py") == MENDED


@recipe("switching: acceptEdits")
def test_the_flags_of_other_agents(reader, block):
    for line, words in zip(block.lines, ['"success"', "Done."], strict=True):
        reader.kit.write("calc.py", FILES["calc.py"])
        reader.model.then(*MENDING)
        reader.run(line, words)
        assert reader.read("calc.py") == MENDED
    assert reader.read("reply.txt").strip() == "Done."


@recipe("guards/plan")
def test_a_plan_and_then_the_work(reader, block):
    reader.start_repository()
    plan, off, work = block.lines
    reader.model.then(*MENDING, "Here is the plan.", *MENDING)
    reader.run(plan, "Here is the plan.")
    reader.run(off)
    assert reader.read("calc.py") == FILES["calc.py"]
    reader.run(work)
    assert reader.read("calc.py") == MENDED


@recipe("guards/permissions: explain", "context/memory", "teams/team: row claim")
def test_what_needs_nothing_prepared(reader, block):
    assert any(shown for _, shown in block.steps)
    reader.follow(block)


@recipe("guards/secrets")
def test_secrets(reader, block):
    for vendor in "ANTHROPIC", "OPENAI", "OPENROUTER":
        reader.setenv(f"{vendor}_API_KEY", "")
    reader.setenv("DATABASE_URL", "postgres://shop:invented-9f8e7d6c@db/shop")
    reader.setenv("GITHUB_TOKEN", "invented-5b4a3c2d1e")
    reader.kit.write(".env", "API_KEY=invented-0a1b2c3d4e\n")
    reader.follow(block)


@recipe("guards/undo: harmless undo")
def test_undo(reader, block):
    kit, lines = reader.kit, "".join(f"{number}\n" for number in range(20))
    for name in "notes.txt", "src/parser.py", "README.md":
        kit.write(name, lines)
    kit.write("lib/a.txt", "a")
    edits = "rm notes.txt; mv lib vendor; for f in src/parser.py src/tokens.py README.md; do"
    reader.model.then(calls("run_shell", command=f"{edits} echo new >> $f; done"))
    reader.run("harmless --permission-mode accept-edits -p 'Tidy the parser'")
    kit.write("src/parser.py", f"mine\n{lines}new\n")
    kit.write("README.md", f"{lines}mine\n")
    ((line, shown),) = block.steps
    require_shown(shown, reader.talk(line, *YES, code=1))
    assert (reader.read("notes.txt"), reader.read("src/parser.py")) == (lines, f"mine\n{lines}")


@recipe("frontends/manual")
def test_the_manual(reader, block):
    *pages, search = block.lines
    for line, words in zip(pages, ["Guides", "# Security", "--force"], strict=True):
        reader.run(line, words)
    reader.run(search, "sandbox", code=2)


@recipe("context/instructions")
def test_instructions(reader, block):
    reader.kit.write("AGENTS.md", "@docs/style.md\n".ljust(412, "a"))
    reader.kit.write("docs/style.md", "b" * 96)
    reader.kit.write(".claude/rules/python.md", '---\npaths: ["src/**/*.py"]\n---\nUse types.')
    reader.follow(block)


@recipe("context/packs: context list")
def test_packs(reader, block):
    reader.kit.write("packs/app/PACK.md", sample("context/packs", "markdown"))
    reader.kit.write("packs/app/tour.md", "Start here.")
    reader.kit.write("packs/app/ops/deploy.md", "# Deploy\n## Rolling back\nRun undo.sh.")
    reader.follow(block, "app", "tour.md", "# Deploy", "Run undo.sh.", "Start here.")


@recipe("context/repomap")
def test_the_map(reader, block):
    reader.kit.write("README.md", "# Shop\n## Install\n")
    reader.kit.write("src/app.py", "def main(): ...\n")
    reader.kit.write("src/cart.py", "class Cart: ...\nTOKEN = 1\ndef add_item(): ...\n")
    reader.follow(block)


@recipe("context/bundles: inspect")
def test_bundles(reader, block):
    kit, shop = reader.kit, reader.kit.home.parent / "plugins.git"
    for folder in kit.project / "lint-kit", shop / "docs-kit":
        kit.write(folder / "skills/lint/SKILL.md", "---\ndescription: Lint.\n---\nLint.")
    listing = {"name": "team", "plugins": [{"name": "docs-kit", "source": "./docs-kit"}]}
    kit.write(shop / ".claude-plugin/marketplace.json", json.dumps(listing))
    reader.run(f"cd {shop} && git init -q --template= && git add . && git commit -qm Start")
    reader.own["https://example.com/team/plugins.git"] = shop.as_uri()
    reader.follow(block, "lint", YES, "team", YES, YES, "Removed")
    listed = json.loads(reader.run("harmless plugin list --json"))
    assert {p["name"]: p["status"] for p in listed if "-kit" in p["name"]} == {"docs-kit": "loaded"}


@recipe("tools/lsp")
def test_a_language_server(reader, block):
    server = [
        sys.executable,
        "-IS",
        str(ROOT / "tests/plugins/tools/lsp/scripted_server.py"),
        "pull",
    ]
    with (reader.kit.home / "config.toml").open("a") as settings:
        settings.write(f'[lsp.servers.a]\ncommand = {json.dumps(server)}\nextensions = ["py"]\n')
    reader.kit.write("src/app.py", "\n" * 11 + "x = BAD()\n")
    reader.follow(block, YES, "No definition", "No references", '"line": 12')


class Wiki(BaseHTTPRequestHandler):
    """An MCP server with no tools."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        about = {"capabilities": {}, "serverInfo": {"name": "wiki", "version": "1"}}
        result = {"protocolVersion": "2025-06-18", "tools": [], **about}
        body = json.dumps({"jsonrpc": "2.0", "id": asked.get("id"), "result": result}).encode()
        known = self.headers["Authorization"] == "Bearer invented-for-the-wiki"
        self.send_response(403 if not known else 200 if "id" in asked else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


@recipe("tools/mcp: mcp add")
def test_mcp_servers(reader, block, tmp_path):
    server = mcp_server.entry(tmp_path / "record")
    reader.own["notes-mcp --stdio"] = shlex.join([server["command"], *server["args"]])
    reader.setenv("WIKI_TOKEN", "invented-for-the-wiki")
    with Site() as site:
        site.RequestHandlerClass, reader.own["https://wiki.example.com"] = Wiki, site.root
        reader.follow(block, "notes", "wiki", "connected  wiki")
    assert "${WIKI_TOKEN}" in (reader.kit.home / "mcp.json").read_text()


@recipe("tools/publish")
def test_publishing(reader, block):
    reader.kit.write("notes/report.md", "# Sales")
    reader.follow(block)
    assert "Sales</h1>" in reader.read(".harmless/pages/report.html")


@recipe("tools/review: --base main")
def test_a_review(reader, block):
    reader.start_repository()
    reader.kit.write("src/cart.py", "total = 1\n" * 50)
    reader.run("git switch -qc cart && git add . && git commit -qm Cart")
    rows = re.findall(r"(high|low) +(\S+):(\d+) +(.*)", block.text)
    found = [{"severity": s, "file": f, "line": int(n), "text": text} for s, f, n, text in rows]
    reader.model.then(calls("review", base="main", findings=found))
    reader.follow(block)


@pytest.fixture
def yard(reader, monkeypatch):
    """On main, with a failing test, a remote and gh."""
    for name, text in FILES.items():
        reader.kit.write(name, text)
    yard = Shipyard(reader.kit, monkeypatch, alone=False)
    yard.git("switch", "main")
    yard.gh()
    return yard


SHIPPING = (
    ("git switch -c", None, *YES, "Committed"),
    ("git push", None, *YES, "Pushed 1 commit"),
    ("gh pr create", None, *YES, URL),
)


def require_a_pull_request(yard):
    branch = "export-notes-as-csv"
    assert yard.git("log", "--format=%s", "origin/main") == "Start"
    assert yard.pushed() == {name: yard.git("rev-parse", name) for name in ("main", branch)}
    assert yard.git("log", "--format=%s", f"main..{branch}") == MESSAGE
    assert yard.git("show", f"{branch}:calc.py") == MENDED.strip()
    assert {f"--head={branch}", "--base=main", f"--title={MESSAGE}"} < {*yard.gh_arguments}
    assert yard.gh_arguments[-1].endswith("Tests: passed.")


@recipe("delivery")
def test_from_intent_to_pull_request_on_main(reader, yard, block):
    reader.model.then(SPEC, *MENDING, "Done.", graded(9, True), MESSAGE)
    said = reader.session(AUTO, block, "Saved as", "Report:", *SHIPPING)
    assert "unittest passed" in said and "did not run" not in said
    require_a_pull_request(yard)
    assert yard.git("show", "--name-only", "--format=").split() == [".harmless/spec.md", "calc.py"]


@recipe("delivery/ship")
def test_shipping_from_main(reader, yard, block):
    reader.kit.write("calc.py", MENDED)
    reader.model.then(MESSAGE)
    reader.session(AUTO, block, *SHIPPING)
    require_a_pull_request(yard)


@recipe("delivery/iterate: /spec")
def test_a_spec_in_a_session(reader, block):
    reader.start_repository()
    reader.model.then(SPEC, *MENDING, "Done.", graded(9, True))
    assert "met in round 1" in reader.session(AUTO, block, "Saved as", "Report:")


@recipe("delivery/iterate: harmless")
def test_a_spec_from_a_shell(reader, block):
    reader.start_repository()
    reader.kit.write(".harmless/spec.md", SPEC)
    reader.model.then("Done.", graded(9, True), *MENDING, "Done.", graded(9, True))
    reader.follow(block, "The goal was met in round 2")


@recipe("delivery/paths")
def test_two_paths(reader, block):
    reader.kit.write("a.txt", "plain\n")

    def try_a_cache():
        reader.kit.write("a.txt", "cached\n")

    dialogues = ("Forked", try_a_cache, ""), "Switched", "+cached", (*YES, "main")
    reader.session("harmless", block, *dialogues)
    assert reader.read("a.txt") == "cached\n"


@recipe("delivery/evals: --list")
def test_evals(reader, block, programs):
    reader.setenv("PATH", f"{programs}:/usr/bin:/bin")
    every, one, listing = block.lines
    reader.run(every, "0 of", code=1)  # This model mends nothing.
    reader.run(one, '"fix-failing-test"', code=1)
    reader.run(listing, "fix-failing-test")
    reader.run("harmless play score", "openai/gpt-5")
