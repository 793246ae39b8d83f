"""Keys that the user keeps elsewhere: in `.env`, in `.authinfo` or `.netrc`, behind a command."""

from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from harmless_hookspecs import ConfigError, Connection, Harness
from harmless_plumbing import netrc_entries, text_or_empty
from harmless_process import run

from .flows import AuthSettings, is_private

LONGEST_KEY = 16_384

_COMMAND_SECONDS = 60


def from_dotenv(harness: Harness, connection: Connection) -> str:
    """Only the key's own variable is taken, and it does not enter the environment."""
    wanted = harness.settings(AuthSettings).dotenv and harness.trust.granted
    if not (wanted and connection.api_key_env):
        return ""
    from dotenv import dotenv_values  # noqa: PLC0415

    values = dotenv_values(
        stream=StringIO(text_or_empty(harness.project / ".env")), interpolate=False
    )
    return (values.get(connection.api_key_env) or "").strip()


def from_netrc(file: str, name: str, connection: Connection) -> str:
    """The password for the host, with the connection's name or else `apikey` as the login."""
    if not is_private(connection.base_url or ""):
        return ""
    url = urlsplit((connection.base_url or "").strip())
    port = str(url.port or (443 if url.scheme == "https" else 80))
    passwords: dict[str, str] = {}
    for entry in netrc_entries(Path(file).expanduser()):
        at_host = entry.get("machine", "").lower() in (url.hostname, f"{url.hostname}:{port}")
        if at_host and entry.get("port", port).lower() in (port, url.scheme):
            login = entry.get("login") or entry.get("user", "")
            passwords.setdefault(login.lower(), entry.get("password", ""))
    return passwords.get(name.lower()) or passwords.get("apikey", "")


async def from_command(harness: Harness, name: str, line: str) -> str:
    """The first line that it prints. Its output is never shown, since it may hold the key."""
    failed = f"The command in auth.commands.{name}"
    done = await run(
        *("/bin/sh", "-c", line),
        cwd=Path.home(),  # Not the project, whose files might steer it.
        env=harness.child_environment(),
        timeout=_COMMAND_SECONDS,
        leave_running=True,  # A password manager may start its agent.
    )
    if done.timed_out:
        raise ConfigError(f"{failed} took over {_COMMAND_SECONDS} s. Try it by hand.")
    if done.code:
        raise ConfigError(f"{failed} exited with {done.code}. Run it by hand to see why.")
    if not (key := done.output.decode("utf-8-sig", "replace").strip().partition("\n")[0].strip()):
        raise ConfigError(f"{failed} printed no key. Run it by hand to see why.")
    return key
