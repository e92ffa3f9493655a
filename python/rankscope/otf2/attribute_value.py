"""A value together with its OTF2 type."""

from __future__ import annotations

from typing import Any


class AttributeValue:
    def __init__(self, value: Any, type_id: Any) -> None:
        self.value = value
        self.type_id = type_id

    def set(self, value: Any, type_id: Any = None) -> None:
        self.value = value
        if type_id is not None:
            self.type_id = type_id
