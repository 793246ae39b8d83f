"""What a start costs over https, and with many more plugins that have nothing to do."""

import ssl
import subprocess
from pathlib import Path
from statistics import median

import certifi

from .agents import HARMLESS
from .course import ROUNDS, Course, launcher

IDLE = 200
PLUGIN = '''
import click
from harmless_hookspecs import Option, Read, Record, Session, Settings, hookimpl, tool, when

class IdleSettings(Record, frozen=True):
    loud: bool = False

@tool(effects=lambda path: [Read(path)])
def NAME(session: Session, path: str, limit: int = 10) -> str:
    """Read the start of a file."""
    return session.resolve(path).read_text()[:limit]

@click.command("NAME")
def command():
    """Do nothing."""

@hookimpl
def register_tools():
    return [NAME]

@hookimpl
def register_commands():
    return [command]

@hookimpl
def register_settings():
    return [Settings("NAME", IdleSettings)]

@hookimpl
def register_options():
    return [Option("--NAME", "NAME.loud", "Say more.")]

@hookimpl
@when(setting="NAME.loud")
def on_event(event):
    print(event)
'''


def starts(one, other):
    """Times of two kinds of start, taken in turn, since the machine's speed drifts."""
    one(), other()
    pairs = [(one(), other()) for _ in range(ROUNDS * 5)]
    return median(b for _, b in pairs), median(b / a for a, b in pairs)


def test_idle_plugins(kit, tmp_path, report):
    site = tmp_path / "site"
    for name in (f"idle{number}" for number in range(IDLE)):
        kit.write(site / name / "__init__.py", PLUGIN.replace("NAME", name))
        kit.write(site / f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        kit.write(site / f"{name}-1.dist-info/entry_points.txt", f"[harmless]\n{name} = {name}\n")
    with Course() as course:
        run = launcher(HARMLESS, course, tmp_path / "home")
        time, ratio = starts(lambda: run([])[0], lambda: run([], PYTHONPATH=str(site))[0])
        assert f"idle{IDLE - 1}".encode() in course.last
    report(f"start with {IDLE} more idle plugins", time, "ms")
    report("what they add", (ratio - 1) * 100, "%", target=10)


def test_https(tmp_path, report):
    key, certificate, trusted = (tmp_path / f"{name}.pem" for name in ("key", "own", "trusted"))
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *make.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    # With the usual authorities, since loading them is most of the cost.
    trusted.write_text(Path(certifi.where()).read_text() + certificate.read_text())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    secure = Course()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    secure.root = secure.root.replace("http:", "https:")
    with Course() as plain, secure:
        http = launcher(HARMLESS, plain, tmp_path / "http")
        https = launcher(HARMLESS, secure, tmp_path / "https")
        time, ratio = starts(lambda: http([])[0], lambda: https([], SSL_CERT_FILE=str(trusted))[0])
    report("start to first request over https", time, "ms")
    report("what https adds", (ratio - 1) * 100, "%")
