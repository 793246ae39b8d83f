"""The PATH that the user's login shell sets, which a desktop, an editor or a service lacks."""

import os
import pwd
from functools import lru_cache
from itertools import takewhile
from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness
from harmless_process import run

from .settings import ShellSettings

_SYSTEM = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")
_KEPT = ("HOME", "USER", "LOGNAME", "SHELL", "LANG", "ZDOTDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
_SIGN = "harmless-login-path"
# As bash, zsh and fish all read it. The first `echo` ends a line that a start-up file began.
_QUESTION = f"echo; echo {_SIGN}; /usr/bin/printenv PATH"

_FOUND: WeakKeyDictionary[Harness, tuple[str, ...]] = WeakKeyDictionary()


async def with_login_path(harness: Harness, path: str) -> str:
    """What was inherited keeps its order, so a virtualenv that the user activated stays first."""
    if harness not in _FOUND:
        _FOUND[harness] = tuple(await _login_folders(harness))
    return _merged(_FOUND[harness], path)


@lru_cache(maxsize=8)
def _merged(login: tuple[str, ...], path: str) -> str:
    own = path.split(os.pathsep)
    if not (lacking := [folder for folder in login if folder not in own]):
        return path
    early = list(takewhile(lambda folder: folder not in _SYSTEM, login))
    cut = next((at for at, folder in enumerate(own) if folder in _SYSTEM), len(own))
    before, after = [f for f in lacking if f in early], [f for f in lacking if f not in early]
    return os.pathsep.join([*own[:cut], *before, *own[cut:], *after])


async def _login_folders(harness: Harness) -> list[str]:
    if not (seconds := harness.settings(ShellSettings).login_wait):
        return []
    # Nothing leads to the project: not the folder, not our PATH, and no variable such as BASH_ENV.
    environment = {name: os.environ[name] for name in _KEPT if name in os.environ}
    environment |= {"PATH": os.pathsep.join(_SYSTEM[:3]), "TERM": "dumb", "HISTFILE": os.devnull}
    # Many set PATH only for an interactive shell, but some of those start tmux, or hang.
    for flags in (("-l", "-i"), ("-l",)):
        try:
            shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
            words = shell, *flags, "-c", _QUESTION
            answer = await run(*words, env=environment, cwd="/", timeout=seconds)
        except (OSError, KeyError):
            break
        if path := os.fsdecode(answer.output).partition(f"\n{_SIGN}\n")[2].partition("\n")[0]:
            return [*dict.fromkeys(filter(os.path.isabs, path.split(os.pathsep)))]
        if answer.timed_out:
            harness.warn(
                f"{shell} took over {seconds:g} s to start, so commands may lack some of your "
                "PATH. Raise shell.login_wait, or set it to 0."
            )
    return []
