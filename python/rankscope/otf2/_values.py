"""Between Python's values and the library's 64-bit words."""

from __future__ import annotations

import operator
import struct
from typing import Any, Callable, Dict

from . import _schema, enums
from .error import TraceWriterError

NO_INDEX = 0xFFFFFFFF

Decoder = Callable[[int], Any]
Spaces = Dict[str, Dict[int, Any]]  # by type name, what each index refers to

_WORD = struct.Struct("<Q")
_FLOATING = {"FLOAT": struct.Struct("<f4x"), "DOUBLE": struct.Struct("<d")}


class _EnumValues(Dict[int, Any]):
    def __init__(self, kind: Any) -> None:
        super().__init__({value: getattr(kind, name) for value, name in kind._names.items()})
        self._kind = kind

    def __missing__(self, value: int) -> Any:
        return self._kind(value)


ENUMS: Spaces = {known.name: _EnumValues(getattr(enums, known.otf2_name))
                 for known in _schema.TYPES.values() if known.form == "ENUM"}


def signed(word: int) -> int:
    return word - (word >> 63 << 64)


def _decoder(known: _schema.FieldType, spaces: Spaces) -> Decoder:
    if known.form in ("REFERENCE", "ENUM"):
        return (spaces if known.form == "REFERENCE" else ENUMS)[known.name].__getitem__
    if known.form == "FLOATING":
        unpack = _FLOATING[known.name].unpack
        return lambda word: unpack(_WORD.pack(word))[0]
    return signed if known.form == "SIGNED" else operator.index


def decoders(spaces: Spaces) -> dict[int, Decoder]:
    """By type number."""
    return {known.number: _decoder(known, spaces) for known in _schema.TYPES.values()}


def encode(known: _schema.FieldType, value: Any, strings: Any) -> int:
    """The word for a value. A reference becomes its id."""
    if known.form == "FLOATING":
        return int(_WORD.unpack(_FLOATING[known.name].pack(float(value)))[0])
    if known.form == "REFERENCE":
        if value is None:
            return (1 << known.bits) - 1
        if known.name == "STRING":
            return int(strings.get_ref(value))
        if getattr(value, "undefined_ref", None) is not getattr(enums.Undefined, known.name):
            raise TypeError(f"{value!r} is not a {known.otf2_name} definition")
        return int(value._ref)
    number = operator.index(getattr(value, "value", value))
    # As in C, -1 stands for "undefined" in an unsigned field.
    if not -(1 << known.bits - 1) <= number < 1 << known.bits - (known.form == "SIGNED"):
        raise TraceWriterError(f"{number} does not fit in a field of type {known.c_type}")
    return number % (1 << (64 if known.form == "SIGNED" else known.bits))


def encode_typed(type_id: Any, value: Any, strings: Any) -> tuple[int, int]:
    """The type and the word of a value whose type is an enums.Type."""
    known = _schema.TYPES_BY_NUMBER[type_id.value]
    is_integer = known.form in ("SIGNED", "UNSIGNED")
    return known.number, encode(known, int(value) if is_integer else value, strings)
