"""Names and sizes as text."""

from __future__ import annotations

import re


def printable(text: str) -> str:
    """Text from a log, safe on one line of a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\udc80-\udcff]", "?", text)


def size(count: float, byte: str = "B") -> str:
    """A number of bytes in binary units. `byte` is the unit below a KiB."""
    for unit in byte, "KiB", "MiB", "GiB", "TiB", "PiB":
        if abs(count) < 1024 or unit == "PiB":
            break
        count /= 1024
    return f"{int(count)} {unit}" if unit == byte else f"{count:.2f} {unit}"


def spelled_size(count: float) -> str:
    """A size as PyDarshan's tables and plots spell it."""
    return size(count, "Byte" if count == 1 else "Bytes")


def print_facts(facts: dict[str, object], width: int) -> None:
    for label, value in facts.items():
        print(f"{label + ':':{width}}{printable(str(value))}")
