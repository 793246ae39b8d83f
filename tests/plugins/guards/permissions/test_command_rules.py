from pathlib import Path

import pytest


async def wrong(verdict, expected, lines):
    """The lines that get another verdict."""
    found = {line: await verdict(line) for line in lines}
    return {line: got for line, got in found.items() if got != expected}


@pytest.mark.parametrize("mode", ["ask", "always-approve"])
async def test_a_deny_finds_its_command_wherever_it_stands(kit, verdict, mode):
    kit.settings |= {"permissions.mode": mode, "permissions.deny": ["Bash(git push *)"]}
    kit.settings["permissions.allow"] = ["Bash", "pretend"]
    lines = [
        *("git push", "git  push origin main", "true && git push", "true; git push"),
        *("true | git push", "true\ngit push", "echo $(git push)", "echo `git push`"),
        *("for i in 1; do git push; done", "bash -c 'git push'", 'sh -c "cd x; git push"'),
        *("git -C . push", "git -c a=b --no-pager push", "X=1 git push", "env X=1 git push"),
        *("timeout 5 git push", "/usr/bin/git push", "sudo -u me git push", "g\\it 'push'"),
        *("echo main | xargs git push origin", "eval 'git push'", "(git push) &", "GIT push"),
        *("git push > out 2>&1", "cat <(git push)", "g=git; $g push", "git push $REMOTE"),
    ]
    assert await wrong(verdict, "deny", lines) == {}
    assert "Bash(git push *)" in kit.results[-1].text
    data = ["echo 'git push'", 'git commit -m "git push"', "git pushy", "cat <<'E'\ngit push\nE"]
    assert await wrong(verdict, "allow", data) == {}


async def test_what_could_be_hiding_a_denied_command_asks_a_person(kit, verdict):
    kit.settings |= {"permissions.mode": "always-approve", "permissions.deny": ["Bash(git push *)"]}
    hidden = [
        "$X push",
        "git $X",
        'eval "$X"',
        "echo Z2l0 | base64 -d | sh",
        "echo push | xargs git",
    ]
    assert await wrong(verdict, "person", [*hidden, "echo 'unclosed"]) == {}
    assert await wrong(verdict, "allow", ["git log $X", "make $X", "git -C $X status"]) == {}


async def test_with_no_rule_to_hide_from_always_approve_runs_what_is_unresolved(kit, verdict):
    kit.settings["permissions.mode"] = "always-approve"
    assert await verdict('eval "$X"') == "allow"


async def test_a_rule_for_pytest_knows_it_as_a_module_and_no_further(kit, verdict):
    kit.settings["permissions.allow"] = ["Bash(pytest *)", "Bash(black *)"]
    kit.settings["permissions.deny"] = ["Bash(pytest --pdb)"]
    kit.write("other/pytest.py", "")
    allowed = ["python -m pytest", "python3 -m pytest -o pythonpath=.", "python3.12 -m pytest a"]
    assert await wrong(verdict, "allow", allowed) == {}
    others = [
        *("python3 -m black a", "python3 -m pytest_x", "python3 -m pip", "python3 -c pytest"),
        *("./python3 -m pytest", "python3 x.py -m pytest", "python3 -i -m pytest"),
        *("PYTHONPATH=x python3 -m pytest", "cd other && python3 -m pytest", "pythonx -m pytest"),
        *("python3 -m pytest; touch a", "uv run pytest", ".venv/bin/pytest"),
    ]
    assert await wrong(verdict, "ask", others) == {}
    denied = ["python3 -m pytest a --pdb", "/usr/bin/python3 -m pytest --pdb"]
    assert await wrong(verdict, "deny", denied) == {}
    assert await verdict("python3 -m pytest $X") == await verdict("pytest $X")


async def test_an_allow_covers_only_what_it_says(kit, verdict):
    kit.settings["permissions.allow"] = [
        *("Bash(make *)", "Bash(pytest:*)", "Bash(git stash)", 'Bash(git commit -m "a b")'),
        *("Bash(PYTHONPATH=src tox *)", "Bash(cd sub && ./go > log)", r"Bash(rm \*.pyc)"),
        *("Bash(uv run mypy *)", "Bash(sudo apt *)", "Bash(find *)"),
    ]
    allowed = [
        *("make", "make -j4 all", "pytest -q 2>&1 | tail -20", "timeout 9 make", "git stash"),
        *("git commit -m 'a b'", "make $(pwd)", "sh -c 'make a; make b'", "make 2>/dev/null"),
        *("PYTHONPATH=src tox -e a", "cd sub && ./go > log", "rm *.pyc", "LANG=C make"),
        *("make -C /elsewhere", "uv run mypy src", "sudo apt list"),
    ]
    assert await wrong(verdict, "allow", allowed) == {}
    asked = [
        *("make x; other", "make $(other)", "makefile", "git stash drop", "git stash-x"),
        *("PATH=. make", "export PATH=.; make", "./make", "/tmp/make", "sudo make", "make > f"),
        *("PYTHONPATH=bad tox", "PYTHONPATH=src LD_PRELOAD=x tox", "rm a.pyc", "$MAKE all"),
        *("cd sub && ./go > log; other", "cd /etc && make", "'git stash'", "make > $F"),
        *("make other; other", "uv run mypy; mypy", "apt list", "find . -exec other {} +"),
    ]
    assert await wrong(verdict, "ask", asked) == {}


async def test_read_only_commands_run_inside_the_workspace(kit, verdict):
    kit.write("a.txt", "")
    (kit.project / "out").symlink_to(kit.project.parent)
    assert await wrong(verdict, "allow", ["ls", "cat a.txt | wc -l", "grep -rn x ."]) == {}
    asked = ["find a -delete", "echo x > f", "cat ../x", "cat out/x", "ls ~", "cat $F", "wc < ../x"]
    assert await wrong(verdict, "ask", asked) == {}


async def test_a_redirect_is_a_write_to_its_target(kit, verdict):
    kit.settings |= {"permissions.mode": "accept-edits", "permissions.allow": ["Bash(make *)"]}
    kit.settings["permissions.deny"] = ["Edit(locked/**)"]
    assert await wrong(verdict, "allow", ["echo x > f", "make > log; tail log"]) == {}
    assert await wrong(verdict, "ask", ["make > ../f", "rm f", "echo > ./-delete; find *"]) == {}
    assert await verdict("make >> ./locked/../locked/a") == "deny"
    assert await verdict("echo x > .git/hooks/pre-commit") == "person"


async def test_rules_on_paths_reach_into_commands(kit, verdict):
    kit.settings["permissions.mode"] = "always-approve"
    kit.settings["permissions.deny"] = ["Read(.env)", "Edit(vendor/**)"]
    for name in (".env", "src/a.py", "vendor/lib/b.py"):
        kit.write(name, "")
    (kit.project / "alias").symlink_to(".env")
    denied = [
        *("cat .env", "cat alias", "cat src/../.env", "cd src && head ../.env", "cat .e*"),
        *("grep KEY .env", "grep -r KEY .", "rg --hidden KEY", "wc < .env", "source .env"),
        *("cp .env x", "mv .env x", "python show.py .env", "upload --data=@.env"),
        *("rm -r vendor", "sed -i s/a/b/ vendor/lib/b.py", "tee vendor/c", "cp src/a.py vendor"),
    ]
    assert await wrong(verdict, "deny", denied) == {}
    allowed = ["grep -r KEY src", "rg KEY", "echo .env >> .gitignore", "ls -a", "cp src/a.py ."]
    assert await wrong(verdict, "allow", [*allowed, "cat vendor/lib/b.py", "mkdir -p src"]) == {}


async def test_dangerous_commands_are_refused_whatever_is_allowed(kit, verdict):
    kit.settings |= {"permissions.mode": "always-approve", "permissions.allow": ["Bash", "pretend"]}
    kit.settings["permissions.dangerous"] = ["Terraform"]
    denied = [
        *("reboot", "/sbin/shutdown -h now", "HALT.exe", "mkfs.ext4 x", "diskpart", "poweroff"),
        *("sudo -u root reboot", "env A=b reboot", "sh -c reboot", "doas reboot", "x=reboot; $x"),
        *("echo a > f; reboot", "echo $(date); reboot", "systemctl reboot", "terraform apply"),
        *("rm -rf /", "rm -rf /*", "rm -rf ~", "rm -rf ~/", 'rm -rf "$HOME"', "rm -r ${HOME}/*"),
        *(
            "rm -rf //",
            "rm -rf /usr/..",
            "cd / && rm -rf *",
            "cd ~; rm -rf .",
            "rmdir /",
            "del c:/",
        ),
        *("chmod -R 777 /", "find / -delete", "dd if=x of=/dev/sda", "cat x > /dev/nvme0n1"),
        f"rm -rf {Path.home().parent}",
    ]
    assert await wrong(verdict, "deny", denied) == {}
    allowed = [
        *("echo reboot", "grep shutdown log", "rm -rf build", "rm -rf ~/cache/x", "rm -rf ./*"),
        *("systemctl status", "git commit -m 'rm -rf /'", "dd if=x of=/dev/null", "./reboot.py"),
    ]
    assert await wrong(verdict, "allow", allowed) == {}
    assert await wrong(verdict, "person", ["rm -rf .git", f"rm -rf {kit.project}"]) == {}


async def test_an_ask_rule_outranks_the_mode_and_an_allow(kit, verdict):
    kit.settings |= {"permissions.mode": "always-approve", "permissions.allow": ["Bash(git *)"]}
    kit.settings["permissions.ask"] = ["Bash(git log *)", "Bash(curl * | tar *)"]
    assert await wrong(verdict, "person", ["git log", "curl x | tar x"]) == {}
    assert [choice.key for choice in kit.questions[-1].choices] == ["yes", "no"]
    assert await verdict("git gc") == "allow"
