"""The variables that lead programs to the proxy, and to caches that they may write."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from harmless_hookspecs import Harness

if TYPE_CHECKING:
    from .policy import Policy

_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "PNPM_HOME": "pnpm",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "CARGO_HOME": "cargo",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go/pkg/mod",
    "GOPATH": "go",
}
# Settings and installed programs that lie beside a cache. Through a link they stay read-only.
_BORROWED = {
    ("CARGO_HOME", ".cargo"): ("bin", "config", "config.toml"),
    ("XDG_CACHE_HOME", ".cache"): ("Cypress", "ms-playwright", "puppeteer"),
}
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0"


def cache_folder(harness: Harness) -> str:
    """One for each project, which nothing outside the sandbox uses."""
    folder = harness.data_dir / "sandbox" / "caches" / harness.project_key
    try:
        folder.mkdir(mode=0o700, parents=True)
    except FileExistsError:
        return str(folder)  # By now a command may have put links in it.
    for (variable, usual), names in _BORROWED.items():
        (ours := folder / _CACHES[variable]).mkdir()
        theirs = Path(os.environ.get(variable) or Path.home() / usual)
        for name in names:
            if name == "config.toml" or (theirs / name).exists():
                (ours / name).symlink_to(theirs / name)
    return str(folder)


def confined_environment(given: dict[str, str], policy: "Policy", port: int) -> dict[str, str]:
    ours = {name: f"{policy.cache}/{folder}" for name, folder in _CACHES.items()}
    network = dict.fromkeys(_PROXIES, f"http://127.0.0.1:{port}") | {"no_proxy": _LOOPBACK}
    ours |= network | {name.upper(): value for name, value in network.items()}
    ours |= {"TMPDIR": f"{policy.temp}/tmp", "NODE_USE_ENV_PROXY": "1", "UV_LINK_MODE": "copy"}
    # Looking for a newer version of itself would make a question of `npm test`.
    ours |= {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    if os.geteuid() == 0:  # Root has no power here to give files away.
        ours["TAR_OPTIONS"] = f"--no-same-owner {given.get('TAR_OPTIONS', '')}".strip()
    taken = {name.lower() for name in ours}
    return {name: value for name, value in given.items() if name.lower() not in taken} | ours
