"""Commands that take their arguments from a signature, and return what they show."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from functools import reduce
from types import NoneType
from typing import Any, get_args, get_origin

import click

from harmless_hookspecs import CommandContext, Value, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """One decorator for several that commands share, in the order in which they would stand."""
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


class Shown(Value, frozen=True):
    data: object
    """For `--json`."""
    text: str | Iterable[str]
    """Otherwise this text or these lines, made safe for a terminal."""
    exit_code: int = 0

    def show(self, context: CommandContext, as_json: bool) -> int:
        text = self.text
        if not isinstance(text, str):
            text = "" if as_json else "\n".join(text) or "There are none."
        context.show(self.data, printable(text), as_json=as_json)
        return self.exit_code


class Verb(click.Command):
    """Its function gets the `CommandContext`, and then an argument for each undeclared parameter.

    It has `--json` if it returns `Shown` or takes `as_json`.
    """

    def __init__(self, name: str, *, callback: Callable[..., Any], **settings: Any) -> None:
        super().__init__(name, callback=callback, **settings)
        signature = inspect.signature(callback, eval_str=True)
        self._takes_json = "as_json" in signature.parameters
        if self._takes_json or signature.return_annotation is Shown:
            json_option(self)
        declared = {each.name: each for each in self.params}
        in_order = (
            declared.get(each.name) or _argument(each.name, each.annotation)
            for each in list(signature.parameters.values())[1:]
            if each.kind is not each.VAR_KEYWORD
        )
        self.params = [
            *(each for each in in_order if isinstance(each, click.Argument)),
            *(each for each in self.params if isinstance(each, click.Option)),
        ]

    def invoke(self, ctx: click.Context) -> object:
        assert self.callback
        values = dict(ctx.params)
        as_json = values["as_json"] if self._takes_json else values.pop("as_json", False)

        def finish(outcome: object) -> object:
            return outcome.show(ctx.obj, as_json) if isinstance(outcome, Shown) else outcome

        async def finish_later(work: Awaitable[object]) -> object:
            return finish(await work)

        outcome = ctx.invoke(self.callback, ctx.obj, **values)
        return finish_later(outcome) if inspect.isawaitable(outcome) else finish(outcome)


def _argument(name: str, annotation: Any) -> click.Argument:
    kinds = get_args(annotation) or (annotation,)
    if kinds[0] not in (str, int):
        raise TypeError(f"Declare the parameter {name} with click.argument or click.option.")
    if get_origin(annotation) is tuple:
        return click.Argument([name], type=kinds[0], nargs=-1)
    return click.Argument([name], type=kinds[0], required=NoneType not in kinds)
