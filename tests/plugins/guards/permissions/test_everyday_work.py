"""Rules hold back what they are about, and no more."""

import json
from pathlib import Path

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import Tool
from harmless_permissions import parse_rule, paths
from harmless_permissions.rulebook import rulebook_of


@pytest.fixture
def unattended(kit):
    def deny(*rules):
        kit.settings |= {"permissions.mode": "always-approve", "permissions.deny": list(rules)}

    return deny


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Bash(git push *)", ["allow", "allow", "person"]),
        ("Read(.env)", ["allow", "person", "person"]),
        ("Edit(vendor/**)", ["person", "allow", "person"]),
    ],
)
async def test_an_unknown_redirect_asks_only_if_a_rule_is_about_such_files(
    verdict, unattended, rule, expected
):
    unattended(rule)
    lines = ['make > "$TMPDIR/out"', "make < $IN", "make > $OUT; eval $X"]
    assert [await verdict(line) for line in lines] == expected


async def test_seeing_that_a_secret_exists_is_not_reading_it(kit, verdict, unattended):
    unattended("Read(.env)", "Read(secrets/**)")
    kit.write(".env", "")
    kit.write("secrets/key", "")
    more = ("git diff .env", "git log -p .env", "git blame .env", "find .env -exec cat {} +")
    for line in ("test -f .env && make", "ls -l .env", "stat .env"):
        assert await verdict(line) == "allow", line
    for line in ("ls .env; cat .env", "ls secrets", "ls secrets/key", "send -d@.env", *more):
        assert await verdict(line) == "deny", line


async def test_a_large_folder_counts_only_against_rules_that_could_match_in_it(
    kit, verdict, unattended, monkeypatch
):
    monkeypatch.setattr(paths, "MOST_FILES", 5)
    unattended("Read(.env)", "Read(~/.ssh/**)", "Read(docs/*.key)", "Edit(Vendor/lib/**)")
    for name in (*(f"modules/{number}" for number in range(9)), "vendor/lib/a", "docs/a"):
        kit.write(name, "")
    assert [await verdict(c) for c in ("rg word", "rm -r modules")] == ["allow"] * 2
    assert [await verdict(c) for c in ("grep -r word modules", "rm -r vendor")] == ["deny"] * 2
    kit.write("docs/a.key", "")
    assert await verdict("rg word") == "deny"


async def test_other_ways_to_lose_everything(kit, verdict, unattended):
    unattended()
    expected = {
        "deny": [
            *("find ~ -type f -delete", "find / -exec rm -rf {} +", "mv ~ /tmp/old"),
            "dd if=x of=/dev/disk/by-id/a",
        ],
        "person": ["find . -delete", f"mv {kit.project} ../old", "rm -rf $D/*", 'rm -r "${D}"/*'],
        "allow": [
            *("find ~ -name '*.pyc' -delete", "find . -type d -empty -delete", "mv a ~", "mv a ."),
            *("mv -t ~ a", "find build -delete", "rm -rf ${D:?}/*", "D=build; rm -rf $D/*"),
            *('rm -rf "$D"', "chmod -R u+w ."),
        ],
    }
    expected["person"].append("rm -rf ../pro*")
    for wanted, lines in expected.items():
        assert {line: await verdict(line) for line in lines} == dict.fromkeys(lines, wanted)


async def test_the_target_of_a_protected_link_is_protected(kit, verdict, unattended):
    unattended()
    kit.write("scripts/hooks/pre-commit", "")
    (kit.project / ".git").mkdir()
    (kit.project / ".git/hooks").symlink_to("../scripts/hooks")
    assert await verdict(write="scripts/hooks/pre-push") == "person"
    assert await verdict(write="scripts/build") == "allow"


async def test_a_settings_file_as_claude_code_and_its_users_write_it(kit, verdict):
    allow = [
        *(r'Bash(python -c "print\(1\)")', "WebFetch(domain:api-*.a.test)"),
        *("WebFetch(domain:b.*)", "View", "Fetch(*)", "Update(src/**)"),
    ]
    text = json.dumps({"permissions": {"allow": allow, "deny": ["tou*"]}})
    kit.write(Path.home() / ".claude/settings.json", text)
    assert await verdict('python -c "print(1)"') == "allow"
    assert sum("does nothing" in notice for notice in kit.notices) == 3
    assert await verdict(read="a") == "deny"


@pytest.mark.parametrize(
    ("domain", "covered", "other"),
    [("api-*.a.test", "api-1.a.test", "api-1.b.a.test"), ("a.*", "a.test", "a.evil.test")],
)
async def test_a_star_inside_a_domain_stays_in_its_label(kit, verdict, domain, covered, other):
    kit.settings["permissions.allow"] = [f"WebFetch(domain:{domain})"]
    assert [await verdict(fetch=covered), await verdict(fetch=other)] == ["allow", "ask"]


async def test_always_never_opens_the_home_folder(kit, verdict):
    kit.answer("always")
    assert [await verdict(c) for c in ("ls ~", "ls ~", "cat ~/secret")] == ["ask", "allow", "ask"]
    assert await verdict(read=Path.home()) == "ask"
    assert "always" not in [choice.key for choice in kit.questions[-1].choices]


async def test_always_is_not_offered_if_its_rule_would_be_wide_or_unreadable(kit, verdict):
    kit.add(plugin("odd", tools=[Tool("bash", "", lambda: "ran", None)]))
    await kit.call("bash")
    await verdict(f"make {'a' * 20_000}")
    keys = [[choice.key for choice in question.choices] for question in kit.questions]
    assert keys == [["yes", "session", "no", "call"], ["yes", "call", "no"]]


async def test_always_matches_next_time_for_every_line_of_the_table(kit, verdict):
    table = Path(__file__).parents[2] / "libs/cmdline/verdicts.txt"
    rows = table.read_text("utf-8").partition("[not read-only]")[2].splitlines()
    lines = [row.partition(" ∷")[0].partition(" ⇒")[0].replace("⏎", "\n") for row in rows]
    session, tried = await kit.session(), []
    for line in filter(None, lines):
        if await verdict(line) != "ask":
            continue
        rules = [r for c in kit.questions[-1].choices if c.key == "always" for r in c.rules]
        allowed = rulebook_of(session).rules["allow"]
        allowed += map(parse_rule, rules)
        tried += [(line, rules, await verdict(line))] if rules else []
        allowed.clear()
    assert len(tried) > 150
    assert [each for each in tried if each[2] != "allow"] == []
