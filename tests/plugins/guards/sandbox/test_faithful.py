"""The keeper makes calls for a command. They must end as the kernel's own would."""

import subprocess
import sys

import pytest

from fakes.plugins import plugin

pytestmark = pytest.mark.usefixtures("backend")

CALLS = """
import errno, os, random, stat, sys
chance = random.Random(int(sys.argv[1]))
os.chdir(sys.argv[2])
os.umask(0o027)
here = os.open(".", os.O_RDONLY)

def path():
    parts = chance.choices(["a", "b", "c", "é f"], k=chance.choice([1, 1, 1, 2, 2, 3]))
    start = chance.choice(["", "", "", "./", os.getcwd() + "/", f"/proc/self/fd/{here}/"])
    return start + chance.choice(["/", "/", "//", "/./"]).join(parts)

def write(*flags):
    descriptor = os.open(path(), sum(flags), 0o666)
    os.write(descriptor, b"x" * chance.randrange(9))
    os.close(descriptor)

def read():
    descriptor = os.open(path(), chance.choice([0, os.O_NOFOLLOW, os.O_DIRECTORY]), dir_fd=here)
    try:
        return os.read(descriptor, 99)
    finally:
        os.close(descriptor)

calls = [
    read,
    lambda: write(os.O_WRONLY, os.O_CREAT, chance.choice([os.O_EXCL, os.O_TRUNC, os.O_APPEND])),
    lambda: write(os.O_RDWR, chance.choice([0, os.O_NOFOLLOW])),
    lambda: os.mkdir(path() + chance.choice(["", "/"])),
    lambda: os.mkdir(path(), 0o700, dir_fd=here),
    lambda: os.rmdir(path() + chance.choice(["", "/"])),
    lambda: os.unlink(path()),
    lambda: os.rename(path(), path()),
    lambda: os.symlink(chance.choice(["a", "b", "c/a", "."]), path()),
    lambda: os.link(path(), path(), follow_symlinks=False, src_dir_fd=here),
    lambda: os.chmod(path(), chance.choice([0o700, 0o755])),
    lambda: os.truncate(path(), 3),
    lambda: os.utime(path(), (5, 5)),
]
for number in range(1500):
    try:
        print(number, (call := chance.randrange(len(calls))), calls[call]())
    except OSError as error:
        # Where two things are wrong, either may be said.
        print(number, call, "fails" if call in (7, 9) else errno.errorcode[error.errno])
for folder, folders, files in sorted(os.walk(".")):
    for name in sorted(folders + files):
        status = os.lstat(f"{folder}/{name}")
        size = stat.S_ISREG(status.st_mode) and status.st_size
        print(folder, name, status.st_mode, status.st_nlink, size)
"""


@pytest.mark.parametrize("seed", range(3))
async def test_random_calls_end_as_they_do_unconfined(kit, sh, outside, seed):
    program = kit.write("calls.py", CALLS)
    for folder in (kit.project, outside):
        (folder / "here").mkdir()
    plain = [sys.executable, "-S", program, str(seed), outside / "here"]
    result = await sh(f"{sys.executable} -S calls.py {seed} here > said")
    assert result.text == "Exit code: 0"
    expected = subprocess.check_output(plain, text=True).splitlines()
    assert (kit.project / "said").read_text().splitlines() == expected


async def test_each_change_is_heard_in_order_before_it_happens(kit, script):
    heard = []

    def before_change(change):
        old = change.kind != "create" and (kit.project / change.path).read_text()
        names = [p.removeprefix(f"{kit.project}/") for p in (change.path, change.to) if p]
        heard.append((change.kind, *names, old))

    kit.add(plugin(before_change=before_change))
    for name in "abcd":
        kit.write(name, name)
    await script("echo 1 > a; echo 2 > a; rm b; mv c d; mkdir e; touch e/f /tmp/g$$; rm e/f; cat a")
    assert heard == [
        ("write", "a", "a"),
        ("remove", "b", "b"),
        ("move", "c", "d", "c"),
        ("create", "e", False),
        ("create", "e/f", False),
    ]


async def test_a_change_that_a_plugin_refuses_does_not_happen(kit, script):
    def before_change():
        raise OSError("the disk is full")

    kit.add(plugin(before_change=before_change))
    file = kit.write("a", "kept")
    result = await script("rm a || echo x > a")
    assert file.read_text() == "kept"
    assert "the disk is full" in result.text
