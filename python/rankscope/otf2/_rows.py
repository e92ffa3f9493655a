"""Turns the library's rows into (location, event) pairs. This is the hot loop of every script."""

from __future__ import annotations

import functools
import itertools
from typing import Any, Callable, Iterator, Tuple

from . import _schema, _values, events
from ._records import Definitions

Pair = Tuple[Any, Any]
Converter = Callable[[Iterator[int]], Iterator[Pair]]

_WITH_ATTRIBUTES = 128
_FURTHER_ATTRIBUTES = [
    "    if more:",
    "      for _, key, form, value in zip(range(more), words, words, words):",
    "        event.attributes[ATTRIBUTE[key]] = decoders[form](value)"]


def _expression(known: _schema.FieldType, word: str) -> str:
    if known.form in ("REFERENCE", "ENUM"):
        return f"{known.name}[{word}]"
    return f"signed({word})" if known.form == "SIGNED" else word


@functools.lru_cache(maxsize=None)
def _compile(group: int) -> Any:
    """Straight-line code for one group, as a loop over its fields would take several times as long.
    Its text comes from the schema alone."""
    has_attributes, kind = divmod(group, _WITH_ATTRIBUTES)
    event = events._BY_KIND[kind]
    layout = event._layout
    words = [f"word{at}" for at in range(len(layout.fields) + bool(layout.items))]
    values = [_expression(field.type, word) for field, word in zip(layout.fields, words)]
    if layout.name == "Metric":
        values.append(f"[number(kind, int)(word) for _, kind, word in "
                      f"zip(range({words[-1]}), words, words)]")
    elif layout.items:
        values.append(f"[{_expression(layout.items[0].type, 'next(words)')} "
                      f"for _ in range({words[-1]})]")
    head = ["more", "key", "form", "value"] * has_attributes + ["location", "time", *words]
    attributes = "{ATTRIBUTE[key]: decoders[form](value)}" if has_attributes else "None"
    lines = ["def convert(words):",
             f"  blanks = starmap(object.__new__, repeat(({event.__name__},)))",
             f"  for {', '.join(head)}, event in zip({'words, ' * len(head)}blanks):",
             "    event.time = time",
             f"    event.attributes = {attributes}",
             *(f"    event.{name} = {value}" for name, value in zip(event._names, values)),
             *_FURTHER_ATTRIBUTES * has_attributes,
             "    yield locations[location], event"]
    return compile("\n".join(lines), f"<{event.__name__} rows>", "exec")


class Converters(dict):  # type: ignore[type-arg]
    """For each group of rows, a function from its words to its pairs."""

    def __init__(self, definitions: Definitions) -> None:
        numbers = (_schema.TYPES[name].number for name in ("INT64", "DOUBLE"))
        self._scope: dict[str, Any] = {
            **definitions.spaces, **_values.ENUMS,
            **{event.__name__: event for event in events._BY_KIND.values()},
            "locations": list(definitions.registry.locations), "signed": _values.signed,
            "starmap": itertools.starmap, "repeat": itertools.repeat,
            "decoders": definitions.decoders,
            # A call's region is always defined, and a list is quicker than a dict.
            "REGION": list(definitions.registry.regions),
            "number": {number: definitions.decoders[number] for number in numbers}.get}

    def __missing__(self, group: int) -> Converter:
        made: dict[str, Converter] = {}
        exec(_compile(group), self._scope, made)
        self[group] = made["convert"]
        return made["convert"]
