"""A class for every kind of event, such as Enter and MpiSend, made from the library's table.

Each takes the time, its fields and optionally `attributes`, a dict from Attribute to value.
"""

from __future__ import annotations

import inspect
import numbers
from typing import TYPE_CHECKING, Any, ClassVar

from . import _schema, enums


class _Event:
    _layout: ClassVar[_schema.Layout]
    _names: ClassVar[tuple[str, ...]]
    _fields: ClassVar[tuple[tuple[str, str, str], ...]]
    __signature__: ClassVar[inspect.Signature]
    time: int
    attributes: dict[Any, Any] | None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs or len(args) != 1 + len(self._names):
            *values, attributes = self._bind(args, kwargs)
        else:
            values, attributes = list(args), None
        if attributes is not None and not isinstance(attributes, dict):
            raise TypeError("'attributes' must be a dict")
        self.time = values[0]
        self.attributes = attributes
        for name, value in zip(self._names, values[1:]):
            setattr(self, name, value)
        self._complete()

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        bound = self.__signature__.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.args

    def _complete(self) -> None:
        """Checks or tidies the values given."""

    def __str__(self) -> str:
        return str(vars(self))

    if TYPE_CHECKING:
        def __getattr__(self, name: str) -> Any: ...


def _scaled(value: Any, member: Any) -> Any:
    return value * (10 if member.base == enums.Base.DECIMAL else 2) ** member.exponent


class _MetricEvent(_Event):
    values: list[Any]

    def _complete(self) -> None:
        given: Any = self.values
        self.values = [given] if isinstance(given, numbers.Number) else given

    def _only_index(self) -> int:
        if len(self.values) != 1:
            raise AttributeError(f"the event has {len(self.values)} values, not one")
        return 0

    @property
    def value(self) -> Any:
        return self.values[self._only_index()]

    @value.setter
    def value(self, value: Any) -> None:
        self.values[self._only_index()] = value

    @property
    def member(self) -> Any:
        return self.metric.members[self._only_index()]

    @property
    def scaled_value(self) -> Any:
        return _scaled(self.value, self.member)

    @property
    def scaled_values(self) -> list[Any]:
        return list(map(_scaled, self.values, self.metric.members))


class _ParameterEvent(_Event):
    def _complete(self) -> None:
        wanted = self._layout.fields[1].type.name
        if self.parameter.parameter_type != getattr(enums.ParameterType, wanted):
            raise TypeError(f"{self.parameter!r} is not of type {wanted}")
        if wanted != "STRING" and (not isinstance(self.value, numbers.Integral)
                                   or wanted == "UINT64" and self.value < 0):
            raise TypeError(f"{self.value!r} is not of type {wanted}")


def _type_name(known: _schema.FieldType) -> str:
    if known.form == "REFERENCE":
        return known.otf2_name + "Ref"
    return known.otf2_name or "ctypes.c_" + known.c_type[:-2]


def _make(layout: _schema.Layout) -> type[_Event]:
    fields = [(field.name, _type_name(field.type), "") for field in layout.fields]
    if layout.items:
        fields.append(("values" if layout.name == "Metric" else layout.items[0].name, "array", ""))
    names = tuple(_schema.snake(name) for name, _, _ in fields)
    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([*(inspect.Parameter(name, plain) for name in ("time", *names)),
                                   inspect.Parameter("attributes", plain, default=None)])
    base = (_MetricEvent if layout.name == "Metric"
            else _ParameterEvent if layout.name.startswith("Parameter") else _Event)
    return type(layout.name, (base,), {
        "__module__": __name__, "__signature__": signature, "_layout": layout, "_names": names,
        "_fields": (("time", "int", ""), *fields, ("attributes", "dict", ""))})


_BY_KIND = {layout.kind: _make(layout) for layout in _schema.EVENTS}
globals().update({made.__name__: made for made in _BY_KIND.values()})
__all__ = [made.__name__ for made in _BY_KIND.values()]

if TYPE_CHECKING:
    def __getattr__(name: str) -> Any: ...
