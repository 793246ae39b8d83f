"""What the user has let one project's commands have. It is kept outside the project."""

from pathlib import Path

from harmless_core import read_stored, write_private
from harmless_hookspecs import ConfigError, Harness, Value, to_json


class Shared(Value, frozen=True):
    variables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Absolute, with links resolved. A folder stands for all that is in it."""
    version: int = 1

    @property
    def names(self) -> tuple[str, ...]:
        return self.variables + self.files


def record_of(harness: Harness) -> Path:
    return harness.data_dir / "secrets" / f"{harness.project_key}.json"


def read_shared(harness: Harness) -> Shared:
    try:
        return read_stored(record_of(harness), Shared)
    except FileNotFoundError:
        return Shared()
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"{record_of(harness)} cannot be read ({error}), so no secret is shared. "
            "Mend it, or run `harmless secrets forget --all`."
        ) from None


def save_shared(harness: Harness, names: set[str]) -> None:
    files = {name for name in names if name.startswith("/")}
    shared = Shared(tuple(sorted(names - files)), tuple(sorted(files)))
    write_private(record_of(harness), to_json(shared, indent=2).encode())
