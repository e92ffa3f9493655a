"""The library's tables of types, events and definitions."""

from __future__ import annotations

import ctypes
import re
from typing import Iterator, NamedTuple

from .. import _native


class FieldType(NamedTuple):
    name: str
    number: int
    form: str
    c_type: str
    otf2_name: str

    @property
    def bits(self) -> int:
        return {"float": 32, "double": 64}.get(self.c_type) or int(self.c_type.strip("uint_"))


class Field(NamedTuple):
    name: str
    type: FieldType


class Layout(NamedTuple):
    name: str
    kind: int
    fields: tuple[Field, ...]  # without a list and its count
    items: tuple[Field, ...]  # what repeats in the list
    space: FieldType | None


def snake(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _lines(subject: str) -> Iterator[list[str]]:
    line_at = _native.function("rks_trace_schema", ctypes.c_char_p, ctypes.c_size_t)
    index = 0
    while line := line_at(index):
        first, *rest = line.decode().split(" ")
        if first == subject:
            yield rest
        index += 1


TYPES = {name: FieldType(name, int(number), *rest) for name, number, *rest in _lines("type")}
TYPES_BY_NUMBER = {known.number: known for known in TYPES.values()}


def _layout(name: str, kind: str, space: str, *words: str) -> Layout:
    fields = tuple(Field(word.split(":")[1], TYPES[word.split(":")[0]]) for word in words)
    count_at = next((at for at, field in enumerate(fields) if field.type.form == "COUNT"),
                    len(fields))
    return Layout(name, int(kind), fields[:count_at], fields[count_at + 1:],
                  None if space == "NONE" else TYPES[space])


EVENTS = [_layout(name, kind, "NONE", *fields) for name, kind, *fields in _lines("event")]
DEFINITIONS = {words[0]: _layout(*words) for words in _lines("definition")}
