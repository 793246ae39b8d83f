import json
import subprocess

import pytest


@pytest.fixture
def registry(kit, make, isolated_home):
    root = isolated_home / "registry"
    pdf = make("pdf", "!`date`", folder=root / "skills", description="Reads PDFs.").parent
    kit.write(pdf / "scripts/run.sh", "true").chmod(0o755)
    (pdf / "alias.sh").symlink_to("scripts/run.sh")
    (make("leaky", folder=root).parent / "key").symlink_to("../skills/pdf/SKILL.md")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Skills"]):
        subprocess.run(["git", *words], cwd=root, check=True)
    kit.settings["skills.registry"] = str(root)


async def fails(kit, line):
    assert await (await kit.session()).run_command(line)
    return kit.notices[-1]


@pytest.mark.usefixtures("registry")
async def test_search_and_add(kit):
    found = json.loads(await kit.command("/skill search pdfs --json"))
    assert found == [{"name": "pdf", "description": "Reads PDFs."}]
    shown = await kit.command("/skill add pdf --dry-run")
    assert "scripts/run.sh" in shown
    assert "allow: date" in shown
    assert "is a link" in await fails(kit, "/skill add leaky")
    assert not (kit.home / "skills").exists()
    await kit.command("/skill add pdf")
    assert (kit.home / "skills/pdf/alias.sh").lstat().st_mode & 0o100
    assert "Reads PDFs." in await kit.command("/skill list")
    assert "--update" in await fails(kit, "/skill add pdf")
    await kit.command("/skill add pdf --update")
    assert [path.name for path in (kit.home / "skills").iterdir()] == ["pdf"]


@pytest.mark.parametrize(("address", "said"), [("", "No registry"), ("gone", "cannot be fetched")])
async def test_no_registry(kit, address, said):
    kit.settings["skills.registry"] = address
    assert said in await fails(kit, "/skill search x")


def test_from_a_shell(kit, make):
    path = make("go", folder=".agents/skills")
    broken = kit.write(".claude/skills/bad/SKILL.md", "")
    done = kit.run("skill", "list", "--json")
    (row,) = json.loads(done.stdout)
    assert (row["name"], row["description"], row["path"]) == ("go", "A skill.", str(path))
    assert str(broken) in done.stderr
