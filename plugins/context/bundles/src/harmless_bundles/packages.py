"""Installing, removing and restoring plugins that are Python packages."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import Distribution, PathDistribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harmless_core import __version__, is_bundled
from harmless_hookspecs import ConfigError, Harness

from .environment import OURS, Environment
from .records import Added, changing, read_record
from .sources import PythonSource
from .values import checked_name, packages_record, store


def read_wheel(path: Path) -> tuple[str, tuple[str, ...]]:
    """Its name and its plugins, if it is one that this Harmless can use."""
    try:
        with zipfile.ZipFile(path) as archive:
            [info] = [p for p in zipfile.Path(archive).iterdir() if p.name.endswith(".dist-info")]
            wheel = PathDistribution(info)
            name, plugins = checked_name(wheel.name, "a package"), _plugins(wheel)
            needs = [Requirement(line) for line in wheel.requires or ()]
    except (zipfile.BadZipFile, ValueError, KeyError) as error:
        raise ConfigError(f"{path} is not a valid wheel: {error}") from None
    for need in needs:
        applies = need.marker is None or need.marker.evaluate({"extra": ""})
        fits = need.specifier.contains(__version__, prereleases=True)
        if canonicalize_name(need.name) in OURS and applies and not fits:
            raise ConfigError(
                f"{name} needs {need.name}{need.specifier}, and this is Harmless {__version__}."
            )
    if not plugins:
        raise _no_plugin(name)
    return canonicalize_name(name), plugins


async def install_package(harness: Harness, source: PythonSource, *, update: bool) -> str:
    recorded = read_record(packages_record(harness))
    with _environment(harness) as environment:
        if source.kind == "requirement":
            name, target = str(canonicalize_name(Requirement(source.target).name)), source.target
            _require_free(name, recorded, update)
        else:
            built = source.kind == "folder"
            wheel = await environment.build(source.target) if built else Path(source.target)
            name = read_wheel(wheel)[0]
            _require_free(name, recorded, update)
            target = str(_keep(harness, name, wheel))
        await environment.install(name, target)
        if not (plugins := tuple(p for found in distributions(name=name) for p in _plugins(found))):
            await environment.uninstall(name)
            raise _no_plugin(name)
    with changing(packages_record(harness)) as packages:
        packages[name] = Added(target, plugins)
    for folder in _wheels(harness, name).glob("*"):
        if folder != Path(target).parent:
            shutil.rmtree(folder)
    return name


def package_named(harness: Harness, name: str) -> str | None:
    """By its own name, or by that of a plugin in it."""
    packages = read_record(packages_record(harness)).items()
    return next((p for p, a in packages if name in a.plugins or canonicalize_name(name) == p), None)


async def remove_package(harness: Harness, name: str) -> None:
    if any(distributions(name=name)):
        with _environment(harness) as environment:
            await environment.uninstall(name)
    with changing(packages_record(harness)) as packages:
        packages.pop(name, None)
    shutil.rmtree(_wheels(harness, name), ignore_errors=True)


def lost_packages(harness: Harness) -> dict[str, Added]:
    packages = read_record(packages_record(harness)).items()
    return {name: added for name, added in packages if not any(distributions(name=name))}


async def restore_package(harness: Harness, name: str, added: Added) -> None:
    if Path(added.source).is_absolute():
        read_wheel(Path(added.source))
    with _environment(harness) as environment:
        await environment.install(name, added.source)


@contextmanager
def _environment(harness: Harness) -> Iterator[Environment]:
    with tempfile.TemporaryDirectory(prefix="harmless-package-") as folder:
        yield Environment(harness, Path(folder))


def _require_free(name: str, recorded: dict[str, Added], update: bool) -> None:
    if not (present := next(iter(distributions(name=name)), None)):
        return
    if name not in recorded and not _plugins(present):
        raise ConfigError(f"{name} is already in Harmless's environment, and is not a plugin.")
    if is_bundled(name) and name not in recorded:
        raise ConfigError(f"{name} comes with Harmless, and is upgraded with it.")
    if not update:
        raise ConfigError(f"{name} is already installed. To replace it, add --update.")


def _keep(harness: Harness, name: str, wheel: Path) -> Path:
    """An upgrade of Harmless needs the wheel again, when its source may be long gone."""
    data = wheel.read_bytes()
    kept = _wheels(harness, name) / hashlib.sha256(data).hexdigest()[:16] / wheel.name
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(data)
    return kept


def _wheels(harness: Harness, name: str) -> Path:
    return store(harness) / "wheels" / checked_name(name, "a package")


def _plugins(distribution: Distribution) -> tuple[str, ...]:
    return tuple(sorted(distribution.entry_points.select(group="harmless").names))


def _no_plugin(name: str) -> ConfigError:
    return ConfigError(f'{name} is not a plugin: it has no entry point in the group "harmless".')
