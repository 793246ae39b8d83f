"""Run import-linter with contracts made from each member's declared dependencies.

A member may import the top-level names of the contract and of the members that it declares,
and nothing else of ours.
"""

import configparser
import subprocess
import sys
import tempfile
from pathlib import Path

from members import members

CONTRACT = "harmless_hookspecs"


def main() -> int:
    everyone = members()
    config = configparser.ConfigParser()
    config["importlinter"] = {"root_packages": "\n".join(member.package for member in everyone)}
    for member in everyone:
        allowed = member.needs | {CONTRACT}
        others = [other.package for other in everyone if other is not member]
        config[f"importlinter:contract:{member.package}"] = {
            "name": f"{member.package} imports only the public names of what it declares",
            "type": "forbidden",
            "source_modules": member.package,
            "forbidden_modules": "\n".join(f"{n}.*" if n in allowed else n for n in others),
            "allow_indirect_imports": "true",
        }
    # The two share what is no business of a plugin's, such as the conversion of authors' types.
    config["importlinter:contract:harmless_core"]["ignored_imports"] = (
        f"harmless_core.** -> {CONTRACT}.*"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "contracts.ini")
        with path.open("w") as file:
            config.write(file)
        linter = Path(sys.executable).with_name("lint-imports")
        return subprocess.call([linter, path, "--no-cache"])


if __name__ == "__main__":
    sys.exit(main())
