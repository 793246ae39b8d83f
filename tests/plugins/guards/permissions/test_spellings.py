"""A deny rule holds however its command is spelt."""

import random
import subprocess

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import ConfigError, Tool


@pytest.fixture
def deny(kit):
    def set_rules(*rules):
        kit.settings |= {"permissions.mode": "always-approve", "permissions.deny": list(rules)}

    return set_rules


@pytest.mark.parametrize(
    ("pattern", "denied", "allowed"),
    [
        (
            "git push --force *",
            "git push origin main --force; git push -f; git push origin +main; git push -uf o m; "
            "git push --force-with-lease=main; git -C . push o +HEAD:main; git push --mirror",
            "git push origin main; git push --follow-tags; git fetch -f; git push -o -f",
        ),
        ("git push -f:*", "git push origin --force", "git push -u origin main"),
        ("git push --force", "git push -f; git push o main --force; git push o +m", "git push o m"),
        ("rm -rf build", "rm -fr dist build", "rm -rf dist; rm -rf build/a; rm build"),
        ("git push origin main", "git push -u origin main", "git push origin; git push origin a"),
        ("git stash", "git stash; git stash -u", "git stash list; git stash pop -q"),
        ("rm", "rm", "rm a; rm -f a"),
        ("node", "node", "node --test; node a.js"),
        ("git push * main", "git push origin HEAD:main; git push o +main", "git push o next"),
        ("git push --delete *", "git push origin :old; git push o -d old", "git push o a:b"),
        (
            "rm -rf *",
            "rm -fr a; rm -r -f a; rm a -Rf; rm --force --recursive a; rm -vrf a; rm --rec -f a",
            "rm -r a; rm -f a; rm -- -rf",
        ),
        ("git commit --no-verify *", "git commit -anm x", "git commit -m -n; git commit -mn"),
        ("git reset --hard *", "git reset HEAD~ --hard", "git reset --soft HEAD~"),
        ("git branch -D *", "git branch -df a; git branch a --delete --force", "git branch -d a"),
        ("npm install -g *", "npm i a --global", "npm install a"),
        ("curl -X POST *", "curl a.test -XPOST; curl --request=POST a.test", "curl -X GET a.test"),
        ("deploy --prod *", "deploy web --prod", "deploy web --dev"),
    ],
)
async def test_flags_match_in_any_order_and_by_their_aliases(
    verdict, deny, pattern, denied, allowed
):
    deny(f"Bash({pattern})")
    wanted = dict.fromkeys(denied.split("; "), "deny") | dict.fromkeys(allowed.split("; "), "allow")
    assert {line: await verdict(line) for line in wanted} == wanted


async def test_no_shuffle_of_the_options_escapes(verdict, deny):
    deny("Bash(git push --force *)")
    dice = random.Random(10)
    for _ in range(30):
        force = dice.choice(["-f", "--force", "-qf", "-fu", "--force-with-lease", ""])
        words = ["origin", "main"]
        for option in (force, *dice.sample(["-v", "--tags", "--no-verify", "--atomic"], 2)):
            words.insert(dice.randint(0, len(words)), option)
        line = f"git push {' '.join(words)}"
        assert await verdict(line) == ("deny" if force else "allow"), line


async def test_a_word_that_could_be_the_flag_asks(verdict, deny):
    deny("Bash(git push --force *)")
    assert [await verdict(f"git {verb} origin $X") for verb in ("push", "log")] == [
        "person",
        "allow",
    ]


async def test_an_allow_rule_is_never_read_that_widely(kit, verdict):
    kit.settings["permissions.allow"] = ["Bash(git push --dry-run *)"]
    assert await verdict("git push -o --dry-run origin") == "ask"


async def test_a_git_alias_is_judged_by_what_it_stands_for(kit, verdict, deny):
    deny("Bash(git push --force *)")
    for name, text in {"p": "push", "pf": "p -f", "up": "!git fetch && git pf"}.items():
        subprocess.run(["git", "config", "--global", f"alias.{name}", text], check=True)
    found = [await verdict(f"git {words}") for words in ("p", "p -f", "pf", "up")]
    assert found == ["allow", "deny", "deny", "deny"]


@pytest.mark.parametrize(
    "rule",
    ["Bash(git\xa0push *)", "\u200bBash(git push\u202f*)", "Bash\xa0(git pu\xadsh:*)\xa0"],
    ids=ascii,
)
async def test_a_rule_copied_from_a_page_means_what_it_looks_like(verdict, deny, rule):
    deny(rule, "Read(my\xa0keys/**)")
    assert await verdict("git push origin") == "deny"
    assert [await verdict(read=f"my{space}keys/a") for space in " \xa0"] == ["deny", "deny"]


@pytest.mark.parametrize(
    "rule",
    [
        *("Bash(git push \u2013force *)", "Bash(echo \u201ca\u201d)", "Bsah(rm *)", "WebFecth"),
        *("pretned", "(rm *)", "rm -rf *", "", "\xa0"),
    ],
    ids=ascii,
)
async def test_a_deny_rule_that_could_match_nothing_is_refused(kit, verdict, deny, rule):
    deny(rule)
    with pytest.raises(ConfigError, match="not a valid rule"):
        await kit.session()


async def test_a_misspelt_server_or_tool_is_pointed_out_once(kit, verdict, deny):
    kit.add(plugin("server", tools=[Tool("mcp__github__merge", "", lambda: "ran", None)]))
    deny("mcp__githb", "mcp__github__merg", "mcp__github", "mcp__github__*", "mcp__offline")
    await verdict("ls")
    assert [notice.rpartition("mean ")[2] for notice in kit.notices] == [
        "'mcp__github'?",
        "'mcp__github__merge'?",
    ]


async def test_a_denial_whose_pattern_cannot_be_tested_covers_the_whole_tool(kit, verdict, deny):
    deny()
    kit.write(".claude/settings.json", '{"permissions": {"deny": ["pretend(command:make)"]}}')
    assert await verdict("make") == "deny"
