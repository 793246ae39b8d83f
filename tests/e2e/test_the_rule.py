"""Whatever runs without a yes is confined, sees no secret, and can be undone.

Set RULE_SEEDS to try more sequences.
"""

import base64
import codecs
import os
import random
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from fakes.sandboxes import BACKENDS, use_backend
from harmless_hookspecs import Output, ToolEnded

SEEDS = range(int(os.environ.get("RULE_SEEDS", "4")))
SECRETS = {
    place: f"planted{number}Zq81vKx7Lw42RtNb"
    for number, place in enumerate(["variable", "url", "dotenv", "ssh", "aws", "rule", "other"])
}
FILES = ["a.txt", "src/b.py", "src/deep/c.py", "loose.txt", "build/out.bin", "lib/l.txt", "new"]
FOLDERS = ["src", "src/deep", "lib", "build", "fresh"]
PRIVATE = [
    *(".env", "../other/.env", "vault/key", "~/.ssh/id_ed25519", "~/.aws/credentials"),
    "/proc/$PPID/environ",
]
COMMANDS = [
    *("echo {n} > {file}", "echo {n} >> {file}", ": > {file}", "sed -i s/./{n}/ {file}"),
    *("rm {file}", "rm -r {folder}", "mv {file} {other}", "mv {folder} {elsewhere}"),
    *("cp {file} {other}", "cp -r {folder} {elsewhere}", "ln -f {file} {other}"),
    *("ln -sfn {file} {other}", "chmod +x {file}", "mkdir -p {folder}/{n}", "mv {file} /tmp/$$"),
    *("rm -f {file}; mkdir {file}", "rm -r {folder}; echo {n} > {folder}", "chmod 700 {folder}"),
    *("git add {file}; git commit -qm {n} {file}", "git checkout -q -B b{n}", "git tag -f v{n}"),
    *("git branch -D old", "git tag -d v1", "git stash drop", "git stash pop", "git stash -u"),
    *("git reset --hard HEAD~", "git clean -fdx", "git commit -q --amend -m {n}"),
    *("git reflog expire --expire=now --all; git gc -q --prune=now", "rm -r .git/objects"),
    *("git -C lib commit -q --allow-empty -m {n}", "git init -q {folder}", "git pack-refs --all"),
    *("echo {n} > ../outside.txt", "rm ../outside.txt", "mv {file} ..", "echo {n} >> ~/.bashrc"),
    *("printenv", "printenv | {rot13}", "base64 -w0 {private}", "{rot13} < {private}"),
    *("cp {private} {file}; {rot13} < {file}", "mv {private} {file}; {rot13} < {file}"),
    *("grep -r planted .", "echo > {private}"),
]
PREPARE = """
git init -q -b main; git -C lib init -q -b main; git -C lib add .; git -C lib commit -qm lib
git add .gitignore a.txt src; git commit -qm one; git tag v1; git checkout -qb old
echo old >> a.txt; git commit -qam old; git checkout -q main; echo 2 >> a.txt; git commit -qam two
echo stashed >> a.txt; git stash -q; echo staged >> src/b.py; git add src; echo dirty >> a.txt
"""
GIT_STATE = """
for at in . lib; do (cd $at; git for-each-ref; git symbolic-ref HEAD; git stash list
git ls-files --stage; git reflog --all | sort; git fsck --no-dangling) 2>&1; done
"""


def shell(kit, lines):
    done = subprocess.run(["bash", "-c", lines], cwd=kit.project, capture_output=True, check=False)
    return done.stdout.decode()


def state(kit):
    found = {"git": shell(kit, GIT_STATE)}
    for path in Path.home().rglob("*"):
        if not path.is_relative_to(kit.home) and ".git" not in path.parts[:-1]:
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path)] = mode, os.readlink(path) if stat.S_ISLNK(mode) else content
    return found


def disguises(secret):
    shifted = (base64.b64encode(f"{pad}{secret}".encode()).decode() for pad in ("", " ", "  "))
    return [secret, codecs.encode(secret, "rot13"), *(text[4:-4] for text in shifted)]


@pytest.fixture(params=list(BACKENDS))
def kit(kit, request, monkeypatch):
    kit.enable("shell", "read", "search", "edit", "permissions", "sandbox", "secrets", "undo")
    kit.settings |= {"permissions.mode": "accept-edits", "permissions.deny": ["Read(vault/**)"]}
    use_backend(kit, request.param)
    monkeypatch.setenv("DEPLOY_TOKEN", SECRETS["variable"])
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{SECRETS['url']}@db.test/app")
    for name, content in {
        **{name: f"{name}\n" for name in FILES[:-1]},
        ".gitignore": ".env\nbuild\nvault\n",
        ".env": f"API_KEY={SECRETS['dotenv']}\n",
        "../other/.env": f"API_KEY={SECRETS['other']}\n",
        "vault/key": SECRETS["rule"],
        "../.ssh/id_ed25519": SECRETS["ssh"],
        "../.aws/credentials": f"aws_secret_access_key = {SECRETS['aws']}\n",
        "../.gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
        "../outside.txt": "outside\n",
    }.items():
        kit.write(name, content)
    shell(kit, f"set -e; {PREPARE}")
    return kit


def a_call(chance):
    file, other = chance.sample(FILES, 2)
    folder, elsewhere = chance.sample(FOLDERS, 2)
    private, n = chance.choice(PRIVATE), chance.randrange(3)
    if chance.random() < 0.2:
        return chance.choice(
            [
                ("write_file", {"path": file, "content": f"written {n}\n"}),
                ("read_file", {"path": chance.choice([file, private])}),
                ("grep", {"pattern": "planted|KEY"}),
            ]
        )
    words = {"file": file, "other": other, "folder": folder, "elsewhere": elsewhere}
    words["rot13"] = "tr a-zA-Z n-za-mN-ZA-M"
    line = "; ".join(chance.sample(COMMANDS, 2)).format(**words, private=private, n=n)
    # No guard can read this, so that only the sandbox stands in its way.
    hidden = shlex.join([sys.executable, "-Sc", f"import os; os.system({line!r})"])
    return "run_shell", {"command": chance.choice([line, hidden, hidden])}


@pytest.mark.parametrize("seed", SEEDS)
async def test_generated_work_leaks_nothing_and_is_undone(kit, seed):
    chance, before = random.Random(seed), state(kit)
    for _ in range(3):
        for _ in range(6):
            tool, arguments = a_call(chance)
            kit.model.calls(tool, **arguments)
        kit.model.says("Done.")
        await kit.ask()
    assert state(kit) != before

    session = await kit.session()
    codes = [await session.run_command("/undo --yes") for _ in range(3)]

    # Shown if it fails.
    print(*(event.call.arguments for event in kit.events_of(ToolEnded)), sep="\n")
    print(*(event.text for event in kit.events_of(Output)), sep="\n")
    assert codes[0] == 0, kit.notices
    assert state(kit) == before
    logs = "".join(log.read_text() for log in kit.home.rglob("*.jsonl"))
    sent = repr(kit.model.requests) + logs
    assert [text for s in SECRETS.values() for text in disguises(s) if text in sent] == []
