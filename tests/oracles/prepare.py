"""Put the program gh at the path in REAL_GH: the one on PATH, or else conda-forge's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

program = Path(os.environ["REAL_GH"])
if not program.exists():
    if installed := shutil.which("gh"):
        program.parent.mkdir(parents=True, exist_ok=True)
        program.symlink_to(installed)
    elif shutil.which("micromamba"):
        place = ["--prefix", program.parents[1], "--override-channels", "-c", "conda-forge"]
        subprocess.run(["micromamba", "create", "--quiet", "--yes", *place, "gh"], check=True)
    else:
        sys.exit("Install micromamba, or put `gh` on PATH.")
