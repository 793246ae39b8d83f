"""Reading a marketplace, in our layout or another agent's."""

from pathlib import Path
from typing import Any

from harmless_hookspecs import ConfigError, Harness, Value, did_you_mean

from .files import clone, github_url, inside, json_object, looks_like_git, read_file
from .npm import NpmPackage, fetch_package, npm_package
from .reading import MANIFESTS
from .records import marketplaces_record, read_record
from .values import checked_name, store

LISTINGS = (
    ".claude-plugin/marketplace.json",
    "marketplace.json",
    ".agents/plugins/marketplace.json",
    ".cursor-plugin/marketplace.json",
)


class Offer(Value, frozen=True):
    name: str
    entry: dict[str, Any]
    path: object = "."
    """In the marketplace, or in the repository at `url`."""
    url: str = ""
    ref: object = None
    package: NpmPackage | None = None
    problem: str = ""


class Marketplace(Value, frozen=True):
    name: object
    root: Path
    offers: list[Offer]

    def offer(self, name: str) -> Offer:
        offers = {offer.name: offer for offer in self.offers}
        if name not in offers:
            raise ConfigError(
                f"The marketplace has no plugin {name!r}.{did_you_mean(name, offers)} "
                "See `harmless plugin marketplace list`."
            )
        if problem := offers[name].problem:
            raise ConfigError(f"{name} cannot be installed. {problem}")
        return offers[name]


def read_marketplace(harness: Harness, root: Path, name: str) -> Marketplace:
    """A bad entry is an offer with a problem, and spoils no other."""
    if not root.is_dir():
        raise ConfigError(f"The marketplace's folder {root} is gone. Add it again with --update.")
    file = next(filter(None, (read_file(harness, root, path) for path in LISTINGS)), None)
    if file:
        data = json_object(file)
    else:
        folders = [f for f in sorted(root.iterdir()) if any((f / m).is_file() for m in MANIFESTS)]
        data = {"plugins": [{"name": folder.name} for folder in folders] or None}
    if not isinstance(entries := data.get("plugins"), list):
        raise ConfigError(
            f'{file.path if file else root} lists no plugins. A marketplace has a "plugins" array '
            "in its marketplace.json, or folders that each hold a plugin.json."
        )
    metadata = data.get("metadata")
    base = metadata.get("pluginRoot", ".") if isinstance(metadata, dict) else "."
    offers = []
    for number, item in enumerate(entries, 1):
        entry = item if isinstance(item, dict) else {}
        try:
            offers.append(_offer(root, base, entry))
        except ConfigError as error:
            offers.append(Offer(str(entry.get("name") or f"#{number}"), entry, problem=str(error)))
    return Marketplace(data.get("name") or name, root, offers)


def clone_folder(harness: Harness, name: str) -> Path:
    return store(harness) / "marketplaces" / name


def known_marketplace(harness: Harness, name: str) -> Marketplace:
    known = read_record(marketplaces_record(harness))
    if name not in known:
        raise ConfigError(
            f"There is no marketplace {name!r}.{did_you_mean(name, known)} "
            "Add it with `harmless plugin marketplace add FOLDER-OR-URL`."
        )
    source = known[name].source
    root = clone_folder(harness, name) if looks_like_git(source) else Path(source)
    return read_marketplace(harness, root, name)


async def fetch_offer(harness: Harness, market: Marketplace, offer: Offer, scratch: Path) -> Path:
    if offer.package:
        return await fetch_package(harness, offer.package, scratch)
    root = market.root
    if offer.url:
        await clone(harness, offer.url, root := scratch / "clone", offer.ref)
    if not (folder := inside(root, offer.path, offer.name)).is_dir():
        raise ConfigError(f"The source of {offer.name}, {offer.path!r}, is not a folder.")
    return folder


def _offer(root: Path, base: object, entry: dict[str, Any]) -> Offer:
    name = checked_name(entry.get("name"), "a plugin")
    source = entry.get("source", name)
    if isinstance(source, dict) and source.get("source") == "npm":
        return Offer(name, entry, package=npm_package(source))
    if isinstance(source, dict) and source.get("source") != "local":
        kind, url = source.get("source"), source.get("repo") or source.get("url")
        if kind not in ("github", "url", "git", "git-subdir"):
            raise ConfigError(f"Harmless takes folders, git and npm, not the source {kind!r:.40}.")
        if not isinstance(url, str) or not url:
            raise ConfigError('Its source needs a "repo" or a "url".')
        ref = source.get("sha") or source.get("ref")
        return Offer(name, entry, source.get("path", "."), github_url(url), ref)
    path = source.get("path") if isinstance(source, dict) else source
    if isinstance(path, str) and not path.startswith((".", "/")):
        path = f"{base}/{path}"
    if not inside(root, path, "Its source").is_dir():
        raise ConfigError(f"Its source, {path!r}, is not a folder.")
    return Offer(name, entry, path)
