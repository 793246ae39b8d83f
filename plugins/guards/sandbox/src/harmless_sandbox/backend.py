"""What every backend has. A backend is the outer wall, which holds the keeper too."""

import marshal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from harmless_hookspecs import replace

from .policy import PACKAGE, PYTHON, Policy

# No path of ours shows in its arguments, so `pkill -f harmless` leaves it to end the commands.
_KEEPER = (
    "import marshal, sys; settings = marshal.loads(bytes.fromhex(sys.argv[1])); "
    "sys.path.append(settings['package']); "
    "from keeper.serving import main; main(settings, sys.argv[2:])"
)
_TRIAL = "echo confined > /dev/null && echo confined"

ON_LINUX = (
    "No file is changed outside the writable folders, and no protected path is made or changed",
    "Credentials, Harmless's own folders and what Read rules cover cannot be read",
    "The network only through the proxy, host by host; no other program's Unix socket",
    "No capabilities, even for root, and no sudo",
    "Every process ends when Harmless does",
)


class Backend(ABC):
    name: str
    traces = True
    """The keeper makes every change for the commands, and reports it."""

    @abstractmethod
    def wall(self, policy: Policy, *, serving: bool) -> tuple[list[str], list[str] | None]:
        """What goes before the keeper, and the paths that it is to hold itself to with Landlock."""

    @abstractmethod
    def obstacle(self) -> str | None:
        """Why it is not worth a trial."""

    @abstractmethod
    def enforced(self) -> Sequence[str]: ...

    @abstractmethod
    def not_enforced(self) -> Sequence[str]: ...

    def system_layers(self, policy: Policy) -> dict[str, str]:
        """What the keeper is to make of /tmp and /dev."""
        return {}

    def version(self, policy: Policy) -> object:
        """Changes when a wall that was built for this policy would no longer hold it."""
        return self.wall(policy, serving=True)

    def rules(
        self, policy: Policy, proxy_port: int | None, *, writes: bool = True
    ) -> dict[str, Any]:
        layers = (policy if writes else replace(policy, workspace=())).layers()
        return {
            "layers": self.system_layers(policy) | layers,
            "stand_ins": policy.stand_ins,
            "suspect_names": policy.suspect_names,
            "protected": policy.protected,
            "locked": policy.locked,
            "names": policy.names,
            "repositories": policy.repositories,
            "proxy_port": proxy_port,
        }

    def keeper(self, policy: Policy, *, serving: bool = False) -> list[str]:
        """Unless it is `serving`, it runs the program that follows, with no network."""
        prefix, landlock = self.wall(policy, serving=serving)
        rules = None if serving else self.rules(policy, None)
        settings = marshal.dumps({"package": PACKAGE, "landlock": landlock, "rules": rules})
        return [*prefix, PYTHON, "-I", "-S", "-Xutf8", "-c", _KEEPER, settings.hex()]

    @cached_property
    def problem(self) -> str | None:
        """Why it does not work here. Only a trial tells: containers forbid much."""
        if obstacle := self.obstacle():
            return obstacle
        try:
            trial = subprocess.run(
                [*self.keeper(Policy()), "/bin/sh", "-c", _TRIAL],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                cwd="/",
                timeout=20,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"a trial failed: {error}"
        if trial.stdout == "confined\n":
            return None
        said = trial.stderr.strip().rpartition("\n")[2]
        return f"a trial failed: {said or f'exit code {trial.returncode}'}"
