"""The definitions of one trace."""

from __future__ import annotations

import operator
import re
from typing import TYPE_CHECKING, Any, Callable, Hashable, Iterator

from . import _schema, definitions, enums
from ._definition import Definition


class _Registry:
    """Definitions of one kind, in the order that they were made."""

    def __init__(self, default_type: Any) -> None:
        self._default_type = default_type
        self._elements: list[Any] = []

    def _register(self, definition: Any) -> None:
        self._elements.append(definition)

    def _forget_keys(self) -> None:
        """Called when a definition changes."""

    def _make(self, *args: Any, _type: Any = None, **kwargs: Any) -> Any:
        return (_type or self._default_type)(self, *args, **kwargs)

    def create(self, *args: Any, **kwargs: Any) -> Any:
        definition = self._make(*args, **kwargs)
        self._register(definition)
        definition._registered()
        return definition

    get = create

    def __iter__(self) -> Iterator[Any]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)


class _RefRegistry(_Registry):
    """Definitions that have an id, by which it is indexed."""

    def __init__(self, default_type: Any, undefined: int) -> None:
        super().__init__(default_type)
        self._by_ref: dict[int, Any] = {undefined: None}
        self._by_key: dict[Hashable, Any] = {}
        self._keyed = 0
        self._next_ref = 0

    def _register(self, definition: Any) -> None:
        if definition._ref in self._by_ref:
            definition._ref = self._next_ref
        self._elements.append(definition)
        self._by_ref[definition._ref] = definition
        self._next_ref = max(self._next_ref, definition._ref + 1)

    def _forget_keys(self) -> None:
        self._by_key.clear()
        self._keyed = 0

    def _find(self, key: Hashable) -> Any:
        self._by_key.update((known._key, known) for known in self._elements[self._keyed:])
        self._keyed = len(self._elements)
        return self._by_key.get(key)

    def _make(self, *args: Any, **kwargs: Any) -> Any:
        return super()._make(self._next_ref, *args, **kwargs)

    def get(self, *args: Any, **kwargs: Any) -> Any:
        """The definition with these values, which is made if there is none."""
        wanted = self._make(*args, **kwargs)
        found = self._find(wanted._key)
        if found is None:
            self._register(wanted)
        return wanted if found is None else found

    def __getitem__(self, ref: int) -> Any:
        return self._by_ref[ref]

    def __contains__(self, definition: Definition) -> bool:
        return self._find(definition._key) is not None


class _StringRegistry(_RefRegistry):
    def __getitem__(self, ref: int) -> Any:
        string = self._by_ref[ref]
        return None if string is None else string.name

    def get_ref(self, name: object) -> int:
        found = self._find((definitions.String, str(name))) or self.create(str(name))
        return int(found._ref)


def _plural(name: str) -> str:
    return re.sub("ys$", "ies", re.sub("sss$", "sses", _schema.snake(name) + "s"))


def _registry_name(layout: _schema.Layout) -> str:
    return _plural(layout.space.otf2_name if layout.space else layout.name)


_LAYOUTS = [layout for layout in _schema.DEFINITIONS.values() if layout.name != "ClockProperties"]
_HOLDERS = {layout.name: "_" + _registry_name(layout) for layout in _LAYOUTS}


class DefinitionRegistry:
    """For each kind it has a collection, such as `regions`, and a method, such as `region(...)`,
    that gives the definition with those values and makes it if need be."""

    def __init__(self) -> None:
        self.clock_properties: Any = None
        # As in OTF2's package, these are all that vars() shows: scripts go through them that way.
        for layout in _LAYOUTS:
            kind = getattr(definitions, layout.name)
            name = _HOLDERS[layout.name]
            if name not in vars(self):
                undefined = layout.space and getattr(enums.Undefined, layout.space.name).value
                holder = _StringRegistry if kind is definitions.String else _RefRegistry
                setattr(self, name, holder(kind, undefined) if undefined else _Registry(kind))

    def _holder(self, kind: str) -> Any:
        """None for the clock properties."""
        return getattr(self, _HOLDERS[kind]) if kind in _HOLDERS else None

    def metric(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """A metric class with one member, which takes the arguments."""
        return self.metric_class([self.metric_member(name, *args, **kwargs)])

    if TYPE_CHECKING:
        def __getattr__(self, name: str) -> Any: ...


def _getter(kind: type) -> Callable[..., Any]:
    def get(self: DefinitionRegistry, *args: Any, **kwargs: Any) -> Any:
        return self._holder(kind.__name__).get(*args, _type=kind, **kwargs)
    get.__doc__ = f"The {kind.__name__} with these values, which is made if there is none."
    return get


def _subset(kind: type) -> property:
    return property(lambda self: (definition for definition in self._holder(kind.__name__)
                                  if isinstance(definition, kind)))


for _layout in _LAYOUTS:
    _kind = getattr(definitions, _layout.name)
    setattr(DefinitionRegistry, _schema.snake(_layout.name), _getter(_kind))
    setattr(DefinitionRegistry, _registry_name(_layout),
            property(operator.attrgetter(_HOLDERS[_layout.name])))
    if _plural(_layout.name) != _registry_name(_layout):
        setattr(DefinitionRegistry, _plural(_layout.name), _subset(_kind))
