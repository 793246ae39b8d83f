"""Installing, building, testing and committing in the sandbox, with a question for each host."""

import io
import json
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fakes.counterparts import counterpart
from fakes.sandboxes import BACKENDS, use_backend
from harmless_hookspecs import Fetch

WHEEL = "http://files.test/tiny-1.0-py3-none-any.whl"
TARBALL = "http://npm.test/tiny-1.0.0.tgz"
COMMIT = "git init -q && git checkout -qb fix && git add -A && git commit -qm Fix && git log -1"


def wheel():
    with zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
        archive.writestr("tiny.py", "ANSWER = 42\n")
        info = "tiny-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return made.getvalue()


def tarball():
    files = {
        "package.json": b'{"name": "tiny", "version": "1.0.0"}',
        "index.js": b"module.exports = 42",
        "tiny.h": b"#define ANSWER 42\n",
    }
    with tarfile.open(fileobj=(made := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            (member := tarfile.TarInfo(f"package/{name}")).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return made.getvalue()


VERSION = {"name": "tiny", "version": "1.0.0", "dist": {"tarball": TARBALL}}
PAGES = {
    "http://pypi.test/simple/tiny/": f'<a href="{WHEEL}">tiny-1.0-py3-none-any.whl</a>'.encode(),
    "http://npm.test/tiny": json.dumps({"name": "tiny", "versions": {"1.0.0": VERSION}}).encode(),
    WHEEL: wheel(),
    TARBALL: tarball(),
}
PROJECTS = {
    "python": (
        {
            ".gitignore": ".venv\n",
            "test_it.py": "import tiny, unittest\nclass It(unittest.TestCase):\n"
            "    def test(self): assert tiny.ANSWER == 42\n",
        },
        [
            f"{sys.executable} -m venv .venv",
            ".venv/bin/pip install --disable-pip-version-check --trusted-host pypi.test"
            " --trusted-host files.test --index-url http://pypi.test/simple tiny",
            ".venv/bin/python -m unittest",
        ],
        ["pypi.test", "files.test"],
    ),
    "npm": (
        {
            ".gitignore": "node_modules\n",
            ".npmrc": "registry=http://npm.test\naudit=false\nupdate-notifier=false\n",
            "package.json": '{"name": "it", "version": "1.0.0", "scripts": {"test": "node t.js"}}',
            "t.js": "require('assert').equal(require('tiny'), 42)",
        },
        ["npm install tiny@1.0.0", "npm test"],
        ["npm.test"],
    ),
    "cc": (
        {
            "main.c": '#include "package/tiny.h"\nint main(void) { return ANSWER != 42; }\n',
            "Makefile": "test: main\n\t./main\nmain: main.c | package\n\t$(CC) -o $@ main.c\n"
            f"package:\n\t{sys.executable} -c 'import sys, urllib.request as r; "
            f'sys.stdout.buffer.write(r.urlopen("{TARBALL}").read())\' | tar xz\n',
        },
        ["make main", "make test"],
        ["npm.test"],
    ),
}


@pytest.fixture
def registry(monkeypatch):
    """It stands in as the user's own proxy, so that it can answer for several hosts."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = PAGES.get(self.path, b"")
            self.send_response(200 if page else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(page)))
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
        yield
        server.shutdown()


@pytest.mark.usefixtures("registry")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("program", PROJECTS)
async def test_a_project_needs_one_question_for_each_host(kit, backend, program):
    counterpart(program, "use your system's packages")
    files, commands, hosts = PROJECTS[program]
    kit.enable("shell", "permissions", "sandbox", "secrets", "undo")
    kit.settings["permissions.mode"] = "accept-edits"
    use_backend(kit, backend)
    kit.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    for name, content in files.items():
        kit.write(name, content)
    kit.answer(*["yes"] * len(hosts))

    for command in (*commands, COMMIT):
        result = await kit.call("run_shell", command=command)
        assert result.text.endswith("Exit code: 0"), result.text

    assert [list(question.effects) for question in kit.questions] == [[Fetch(h)] for h in hosts]
