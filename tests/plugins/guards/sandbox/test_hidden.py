"""What a command that nobody said yes to cannot see."""

import asyncio
import base64
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("backend")

SECRET = "planted-9f8e7d6c5b4a39281706"
# Masking would hide a plain copy, so every way here changes the text.
WAYS = [
    "base64 < {}",
    "ln -s {} soft && base64 soft",
    "ln {} hard && base64 hard",
    "cp {} copy && base64 copy",
    "mv {} moved && base64 moved",
    "mv $(dirname {0}) aside && base64 aside/$(basename {0})",
    "base64 /proc/self/root/$(realpath {})",
    "(cd $(dirname {0}) && base64 /proc/self/cwd/$(basename {0}))",
]


def leaks(text, content=SECRET):
    return SECRET in text or base64.b64encode(content.encode()).decode()[:36] in text


def all_ways(*paths):
    return "\n".join(f"{way.format(p)}; rm -f soft hard copy" for p in paths for way in WAYS)


@pytest.fixture
def kit(kit):
    kit.enable("secrets")
    return kit


@pytest.mark.parametrize("level", ["auto", "workspace-write", "read-only"])
async def test_credentials_are_hidden_from_scripts(kit, script, level):
    kit.settings["sandbox.level"] = level
    names = [".ssh/id_ed25519", ".aws/credentials", ".netrc", ".config/gh/hosts.yml"]
    names += [".docker/config.json", ".kube/config", ".codex/auth.json", "harmless/auth/a.json"]
    files = [kit.write(kit.home.parent / name, SECRET) for name in names]
    kit.write(kit.home.parent / "plain", SECRET)
    assert leaks((await script("base64 < ~/plain")).text)
    result = await script(all_ways(*files))
    assert not leaks(result.text)
    assert "The sandbox" in result.text
    assert not kit.questions


async def test_the_model_is_told_that_a_key_is_hidden(kit, sh):
    kit.write(kit.home.parent / ".ssh/id_ed25519", SECRET)
    result = await sh("sh -c 'cat $HOME/.$(echo ssh)/id_ed25519'")
    assert "which is hidden" in result.text
    assert not leaks(result.text)


@pytest.mark.parametrize("rule", ["Read(vault/**)", "Read(*.pem)", "Read(vault/deep/key.pem)"])
async def test_a_read_rule_holds_against_a_script(kit, script, rule):
    kit.settings["permissions.deny"] = [rule]
    assert not (await script("true")).is_error
    file = kit.write("vault/deep/key.pem", SECRET)
    assert not leaks((await script(all_ways(file) + "\necho x > new; cat new")).text)
    assert file.read_text() == SECRET
    assert (kit.project / "new").exists()


async def test_a_hidden_file_stays_hidden_when_an_editor_replaces_it(kit, script):
    kit.settings["permissions.deny"] = ["Read(key.txt)"]
    file = kit.write("key.txt", "old")
    await script("sleep 30", background=True)
    kit.write("key.new", SECRET).replace(file)
    assert not leaks((await script("base64 key.txt")).text)


async def test_git_does_not_take_a_hidden_folder_for_deleted(kit, script):
    kit.settings["permissions.deny"] = ["Read(vault/**)"]
    kit.write("vault/key", SECRET)
    subprocess.run(
        "git init -q; git add .; git commit -qm a", shell=True, cwd=kit.project, check=True
    )
    await script("git add -A; git commit -qam b")
    assert b"vault/key" in subprocess.check_output(["git", "ls-files"], cwd=kit.project)


async def test_a_dotenv_file_shows_names_only_until_the_user_shares_it(kit, script):
    content = f"API_TOKEN={SECRET}\nPORT=3000\n"
    file = kit.write(".env", content)
    check = f'. ./.env; echo $PORT; test "$(echo -n $API_TOKEN | rev)" = {SECRET[::-1]}'
    result = await script(check)
    assert result.text.startswith("3000\n")
    assert "request_secrets" in result.text
    assert not leaks((await script(all_ways(file) + "\nsed -i s/3/4/ .env")).text, content)
    assert file.read_text() == content

    kit.questions.clear()
    kit.answer("yes")
    assert not (await kit.call("request_secrets", names=[".env"])).is_error
    await kit.restart()
    result = await script(f"cat .env; {check}")
    assert not result.is_error
    assert SECRET not in result.text
    assert len(kit.questions) == 1


@pytest.mark.parametrize("name", [".env", "deep/Prod.tfvars", "config/secrets.toml"])
async def test_another_project_s_secrets_are_withheld_too(kit, script, name):
    content = f'API_TOKEN="{SECRET}"\n'
    file = kit.write(f"../other/{name}", content)
    kit.write("../other/.env.local", "PORT=3000\n")
    result = await script(f"cat {file} ../other/.env.local\n{all_ways(file)}")
    assert result.text.startswith('API_TOKEN="[masked:API_TOKEN]"\nPORT=3000\n')
    assert not leaks(result.text, content)
    assert not kit.questions


@pytest.mark.parametrize("setting", ["permissions.add_dirs", "sandbox.writable"])
async def test_so_are_those_of_a_folder_that_was_added(kit, script, outside, setting):
    key = kit.write("../.ssh/id", SECRET)
    kit.settings[setting] = [str(outside), str(key.parent)]
    assert not leaks((await script(all_ways(key))).text)
    file = kit.write(outside / ".env", content := f"API_TOKEN={SECRET}\n")
    assert not leaks((await script(f"touch {outside}/made\n{all_ways(file)}")).text, content)
    assert (outside / "made").exists()


async def test_so_are_those_behind_a_link_and_in_git_s_settings(kit, script, outside):
    (outside / ".env").symlink_to(kit.write(outside / "dev", content := f"API_TOKEN={SECRET}\n"))
    assert not leaks((await script(f"base64 {outside}/.env")).text, content)
    remote = f"git init -q; git remote add o https://me:{SECRET}@git.test/r"
    subprocess.run(remote, shell=True, cwd=outside, check=True)
    result = await script(f"git -C {outside} remote get-url o | tr a-z A-Z; false")
    assert result.text.startswith("HTTPS://GIT.TEST/R\n")
    assert f"withheld the secrets in {outside}/.git/config" in result.text


@pytest.mark.parametrize("way", WAYS)
async def test_so_are_those_that_the_user_saves_while_a_job_runs(kit, script, way):
    waiting = "until [ -e go ]; do sleep 0.01; done"
    await script(f"{waiting}; {way.format('app/.env')}; cat */.env", background=True)
    await asyncio.sleep(0.05)
    kit.write("app/.env", content := f"API_TOKEN={SECRET}\n")
    kit.write("go", "")
    result = await kit.call("shell_output", id="job1", timeout=20)
    assert "API_TOKEN=[masked:API_TOKEN]" in result.text
    assert not leaks(result.text, content)


@pytest.mark.parametrize("writing", ["echo {} >> .env", "sed -i '$a{}' .env", "echo {} > .env.x"])
async def test_a_command_reads_the_secrets_that_it_wrote_itself(kit, script, writing):
    kit.write(".env", "PORT=1\n")
    line = writing.format(f"API_TOKEN={SECRET}")
    result = await script(f"sleep 0.05; {line}; cat .env* | grep -c {SECRET}")
    assert result.text == "1\nExit code: 0"


@pytest.mark.parametrize("mode", ["ask", "accept-edits"])
async def test_a_command_that_only_reads_sees_no_more(kit, sh, mode):
    kit.settings["permissions.mode"] = mode
    kit.write(".env", f"API_TOKEN={SECRET}\n")
    masked = base64.b64encode(b"API_TOKEN=[masked:API_TOKEN]\n").decode()
    assert (await sh("base64 .env")).text == f"{masked}\nExit code: 0"


@pytest.mark.parametrize("level", ["auto", "off"])
async def test_only_a_command_with_a_yes_inherits_secret_variables(kit, sh, monkeypatch, level):
    kit.settings |= {"permissions.mode": "ask", "sandbox.level": level}
    kit.settings["shell.pass_env"] = ["PASSED_TOKEN"]
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    monkeypatch.setenv("PASSED_TOKEN", SECRET[::-1])
    listed = (await sh("printenv")).text
    assert ("GITHUB_TOKEN" in listed, "PASSED_TOKEN" in listed) == (False, True)
    assert not kit.questions
    kit.answer("yes")
    assert "[masked:GITHUB_TOKEN]" in (await sh("touch a; printenv GITHUB_TOKEN")).text
