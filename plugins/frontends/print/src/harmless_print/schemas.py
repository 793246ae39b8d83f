"""Holding the final reply to a JSON Schema."""

import re
from typing import Any

import msgspec

from harmless_hookspecs import ConfigError, StateKey, to_json

_MOST_CORRECTIONS = 4
_FENCED = re.compile(r"(?ms)^```(?:json)?[ \t]*\n(.*?)^```")


class Schema:
    def __init__(self, text: str) -> None:
        from jsonschema import SchemaError, validators  # type: ignore[import-untyped]  # noqa: PLC0415
        from referencing import Registry  # noqa: PLC0415

        try:
            schema = msgspec.json.decode(text, type=dict[str, Any])
            kind = validators.validator_for(schema)
            kind.check_schema(schema)
        except (ValueError, TypeError, SchemaError, RecursionError) as error:
            problem = getattr(error, "message", str(error))
            raise ConfigError(f"The JSON Schema is not valid: {problem:.300}.") from None
        # Its own registry, or a $ref would be fetched from the network.
        self._validator = kind(schema, registry=Registry())
        self.corrections = 0
        self.instructions = (
            "A program reads your final reply. Once the work is done, reply with one JSON value "
            f"that fits this JSON Schema, and nothing else:\n{to_json(schema)}"
        )

    def value_in(self, reply: str) -> Any:
        """Raises `ValueError`, with words for the model."""
        from jsonschema.exceptions import best_match  # type: ignore[import-untyped]  # noqa: PLC0415
        from referencing.exceptions import Unresolvable  # noqa: PLC0415

        blocks = _FENCED.findall(reply)
        try:
            value = msgspec.json.decode(blocks[0] if len(blocks) == 1 else reply)
            fault = best_match(self._validator.iter_errors(value))
        except Unresolvable as error:
            raise ConfigError(f"The JSON Schema has no {error.ref!r}. Put it in $defs.") from None
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if fault:
            raise ValueError(f"at {fault.json_path}, {fault.message:.500}")
        return value

    def correction(self, reply: str) -> str | None:
        try:
            self.value_in(reply)
        except ValueError as error:
            self.corrections += 1
            if self.corrections <= _MOST_CORRECTIONS:
                return f"That reply does not fit the schema: {error}. Send only the mended JSON."
        return None


SCHEMA = StateKey[Schema | None]("print.schema", object, lambda: None, "process")
