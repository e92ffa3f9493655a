"""The attributes of one event, on their way into a trace."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Mapping

from . import _values

if TYPE_CHECKING:
    from .registry import DefinitionRegistry


class AttributeList:
    """Checks each value against its Attribute's type. Texts become strings of `registry`."""

    def __init__(self, registry: DefinitionRegistry,
                 attributes: Mapping[Any, Any] | None = None) -> None:
        self._words = [len(attributes or ())]
        for attribute, value in (attributes or {}).items():
            self._words += [attribute._ref,
                            *_values.encode_typed(attribute.type, value, registry.strings)]

    def close(self) -> None:
        self._words = [0]

    def __enter__(self) -> AttributeList:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
