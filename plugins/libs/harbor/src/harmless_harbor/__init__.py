"""Harmless as an agent of Harbor: `harbor run --agent harmless_harbor:Harmless`."""

import sys

if sys.version_info < (3, 12):
    raise ImportError("Harbor needs Python 3.12 or later. Install harmless[harbor] with one.")

from .agent import Harmless

__all__ = ["Harmless"]
