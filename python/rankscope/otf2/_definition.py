"""How definitions take their arguments, compare and print."""

from __future__ import annotations

import numbers
from typing import Any, ClassVar, Hashable, NamedTuple

from . import _schema, enums
from .attribute_value import AttributeValue

no_default: Any = object()

_PLAIN_TYPES: dict[str, type] = {"str": str, "int": numbers.Integral}


class DefinitionField(NamedTuple):
    name: str
    type: Any
    default: Any


def _key_of(value: Any) -> Hashable:
    if isinstance(value, tuple):
        return tuple(map(_key_of, value))
    if isinstance(value, enums.EnumBase):
        return type(value), value.value
    if isinstance(value, RefDefinition):
        return type(value), value._ref
    return value  # type: ignore[no-any-return]


class Definition:
    """A subclass lists its fields as annotations, and gives optional ones their defaults."""

    _fields: ClassVar[tuple[DefinitionField, ...]] = ()
    _kinds: ClassVar[dict[str, type[Definition]]] = {}
    _registry: Any

    def __init_subclass__(cls) -> None:
        Definition._kinds[cls.__name__] = cls
        annotations = vars(cls).get("__annotations__", {})
        own = [(name, text) for name, text in annotations.items() if not name.startswith("_")]
        if own:
            cls._fields = tuple(DefinitionField(name, annotation, vars(cls).get(name, no_default))
                                for name, annotation in own)

    def __init__(self, registry: Any, *args: Any, **kwargs: Any) -> None:
        values = dict(zip((field.name for field in self._fields), args))
        if len(args) > len(self._fields):
            raise TypeError(f"{type(self).__name__} takes at most {len(self._fields)} arguments")
        for field in self._fields[len(args):]:
            values[field.name] = kwargs.pop(field.name, field.default)
        if kwargs:
            raise TypeError(f"{type(self).__name__} has no use for {', '.join(kwargs)}")
        vars(self).update(values, _registry=registry)
        self._complete(vars(self))
        vars(self).update({field.name: self._checked(field, vars(self)[field.name])
                           for field in self._fields})

    def _complete(self, values: dict[str, Any]) -> None:
        """Fills in the values that follow from others."""

    def _checked(self, field: DefinitionField, value: Any) -> Any:
        if value is no_default:
            raise TypeError(f"{type(self).__name__} needs the argument '{field.name}'")
        wanted = field.type.split(" ")[0]
        if wanted.startswith("tuple"):
            return tuple(value)
        expected: Any = self._kinds.get(wanted) or _PLAIN_TYPES.get(wanted, object)
        if wanted == "Any" and isinstance(field.default, enums.EnumBase):
            expected = type(field.default)
        if value is not None and not isinstance(value, expected):
            raise TypeError(f"'{field.name}' must be of type {expected.__name__}, not {value!r}")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        for field in self._fields:
            if field.name == name:
                value = self._checked(field, value)
                if self._registry is not None:
                    self._registry._forget_keys()
        super().__setattr__(name, value)

    @property
    def _key(self) -> Hashable:
        return (type(self), *(_key_of(getattr(self, field.name)) for field in self._fields))

    def _registered(self) -> None:
        """Called once it is in its registry, with all its values."""

    def _describe_fields(self) -> str:
        return ", ".join(f"'{field.name}': {getattr(self, field.name)!r}" for field in self._fields)

    def __str__(self) -> str:
        return f"{type(self).__name__}: {self._describe_fields()}"


class RefDefinition(Definition):
    """One that others refer to. Indexing it by name gives the values of its properties."""

    _ref: int
    _properties: dict[Any, Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        layout = _schema.DEFINITIONS.get(cls.__name__)
        if layout and layout.space:
            setattr(cls, "undefined_ref", getattr(enums.Undefined, layout.space.name))
            if hasattr(enums.Type, layout.space.name):
                setattr(cls, "type_id", getattr(enums.Type, layout.space.name))

    def __init__(self, registry: Any, ref: int, *args: Any, **kwargs: Any) -> None:
        vars(self).update(_ref=ref, _properties={})
        super().__init__(registry, *args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._properties[key].value

    def __setitem__(self, key: Any, value: Any) -> None:
        self._properties[key].value = value

    def __str__(self) -> str:
        return f"{type(self).__name__} [{self._ref}]: {self._describe_fields()}"

    def __repr__(self) -> str:
        return f"{type(self).__name__} [{self._ref}]"


class NamedDefinition(RefDefinition):
    name: str

    def _complete(self, values: dict[str, Any]) -> None:
        if values["name"] is no_default or values["name"] is None:
            values["name"] = f"{type(self).__name__} #{self._ref}"

    def __repr__(self) -> str:
        return f"{super().__repr__()} '{self.name}'"


def get_type_id(value: Any) -> Any:
    """The OTF2 type that a value is stored as, unless another is asked for."""
    if isinstance(value, (AttributeValue, RefDefinition)) and hasattr(value, "type_id"):
        return value.type_id
    if isinstance(value, numbers.Integral):
        return enums.Type.INT64
    if isinstance(value, numbers.Number):
        return enums.Type.DOUBLE
    if isinstance(value, str):
        return enums.Type.STRING
    raise TypeError(f"OTF2 has no type for {value!r}")


class PropertyDefinition(Definition):
    """Its fields are an owner, a key, a type and a value."""

    def __init__(self, registry: Any, *args: Any, **kwargs: Any) -> None:
        for alias, field in zip(("arg0", "arg1", "type_id"), self._fields):
            if alias in kwargs:
                kwargs[field.name] = kwargs.pop(alias)
        super().__init__(registry, *args, **kwargs)

    def _complete(self, values: dict[str, Any]) -> None:
        value = values["value"]
        if values["type"] is None and value is not no_default:
            values["type"] = get_type_id(value)
        if isinstance(value, AttributeValue):
            if value.type_id != values["type"]:
                raise TypeError(f"the value is of {value.type_id}, not {values['type']}")
            values["value"] = value.value

    def _registered(self) -> None:
        owner, key = (getattr(self, field.name) for field in self._fields[:2])
        if isinstance(owner, RefDefinition):
            owner._properties[getattr(key, "name", key)] = self
