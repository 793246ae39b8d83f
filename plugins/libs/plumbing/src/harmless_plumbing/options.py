"""Flags that mean the same in every command."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """One decorator for several that commands share, in the order in which they would stand."""
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)
