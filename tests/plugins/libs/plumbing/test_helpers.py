import os
import random
import subprocess

from harmless_hookspecs import one_line
from harmless_plumbing import common_git_folder, git_folder, git_text


def test_a_cut_line_is_the_start_of_the_whole_one():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices("ab \n\t\x1b", k=chance.randrange(40)))
        whole, longest = one_line(text), chance.randrange(4, 20)
        cut = whole if len(whole) <= longest else f"{whole[: longest - 3]}..."
        assert one_line(text, longest) == cut


def test_gits_folders_are_those_that_git_names(tmp_path):
    def git(folder, *words):
        line = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@b.example", *words]
        plain = {"GIT_CONFIG_GLOBAL": os.devnull, "PATH": os.environ["PATH"]}
        return subprocess.check_output(line, text=True, env=plain).splitlines()

    main, linked = tmp_path / "main", tmp_path / "a linked one"
    git(tmp_path, "init", "-q", main)
    git(main, "commit", "-q", "--allow-empty", "-m", "One")
    git(main, "worktree", "add", "-q", "-b", "other", linked)
    git(tmp_path, "init", "-q", "--separate-git-dir", "a space ends it ", apart := tmp_path / "b")
    for top in (main, linked, apart):
        named = git(top, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
        assert [str(git_folder(top)), str(common_git_folder(top))] == named
    assert git_text(git_folder(linked) / "HEAD") == "ref: refs/heads/other"
