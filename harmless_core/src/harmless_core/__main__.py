"""The entry point of the `harmless` command."""

import gc
import sys

from . import __version__


def main() -> int:
    if sys.argv[1:] == ["--version"]:
        print(f"harmless {__version__}")
        return 0
    try:
        from .cli.root import run  # noqa: PLC0415  # --version needs none of it.

        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()  # Or the exit would search every module for garbage.


if __name__ == "__main__":
    sys.exit(main())
