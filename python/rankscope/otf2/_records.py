"""Between definitions and the library's records."""

from __future__ import annotations

from typing import Any, Iterator, NamedTuple

from . import _schema, _values, definitions, enums
from ._definition import Definition
from .attribute_value import AttributeValue
from .error import TraceWriterError
from .registry import DefinitionRegistry

_LAYOUTS = {layout.kind: layout for layout in _schema.DEFINITIONS.values()}
_TYPES = _schema.TYPES
# By GroupType and by MetricScope.
_MEMBER_TYPES = {1: _TYPES["LOCATION"], 2: _TYPES["REGION"], 3: _TYPES["METRIC"],
                 4: _TYPES["LOCATION"]}
_SCOPE_TYPES = dict(enumerate(
    _TYPES[name] for name in ("LOCATION", "LOCATION_GROUP", "SYSTEM_TREE_NODE", "GROUP")))


def _stored_order(kind: type[Definition]) -> list[str]:
    """The names of a class's fields, with its list last as in the record."""
    return [field.name for field in sorted(kind._fields, key=lambda one: "tuple" in one.type)]


_NAMES = {name: _stored_order(getattr(definitions, name)) for name in _schema.DEFINITIONS}


def _type_of(field: _schema.Field, earlier: list[int]) -> _schema.FieldType:
    """Resolves a variant from the words of the record before it."""
    if field.type.name == "VALUE":
        return _schema.TYPES_BY_NUMBER[earlier[-1] if earlier[-1] in enums.Type._names else 0]
    if field.type.name == "SCOPE":
        return _SCOPE_TYPES.get(earlier[-1], _TYPES["UINT64"])
    if field.type.name == "MEMBER":
        return _MEMBER_TYPES.get(earlier[1], _TYPES["UINT64"])
    return field.type


class Definitions(NamedTuple):
    registry: DefinitionRegistry
    spaces: _values.Spaces
    decoders: dict[int, _values.Decoder]


def _fill(definition: Any, layout: _schema.Layout, words: list[int],
          decode: dict[int, _values.Decoder]) -> None:
    values = [decode[(field.type if field.type.form != "VARIANT"
                      else _type_of(field, words[:at])).number](words[at])
              for at, field in enumerate(layout.fields)]
    items = words[len(values) + 1:]
    if layout.name == "IoParadigm":
        for key, type_id, word in zip(items[::3], items[1::3], items[2::3]):
            value = decode[_type_of(layout.items[2], [type_id]).number](word)
            definition[enums.IoParadigmProperty(key)] = AttributeValue(value, enums.Type(type_id))
    elif layout.items:
        values.append(tuple(map(decode[_type_of(layout.items[0], words).number], items)))
    vars(definition).update(zip(_NAMES[layout.name], values))


def _worlds(registry: DefinitionRegistry) -> dict[int, tuple[Any, ...]]:
    """By paradigm, the location of each rank."""
    return {group.paradigm.value: group.members for group in reversed(list(registry.groups))
            if group.group_type == enums.GroupType.COMM_LOCATIONS}


def read_definitions(records: dict[str, Any]) -> Definitions:
    registry = DefinitionRegistry()
    spaces: _values.Spaces = {known.name: {_values.NO_INDEX: None} for known in _TYPES.values()
                              if known.form == "REFERENCE"}
    words: list[int] = records["words"].tolist()
    texts = iter(records["texts"])

    # A record may refer to a later one, so all objects exist before any is filled.
    unfilled = []
    at = 0
    while at < len(words):
        layout = _LAYOUTS[words[at]]
        holder = registry._holder(layout.name)
        definition = object.__new__(getattr(definitions, layout.name))
        state = vars(definition)
        state["_registry"] = holder
        if layout.name == "String":
            state["name"] = next(texts)
        else:
            unfilled.append((definition, layout, words[at + 3:at + 3 + words[at + 2]]))
        if layout.space:
            state.update(_ref=words[at + 1], _properties={})
            space = spaces[layout.space.name]
            space[len(space) - 1] = state.get("name", definition)
        if holder is None:
            registry.clock_properties = definition
        else:
            holder._register(definition)
        at += 3 + words[at + 2]

    decode = _values.decoders(spaces)
    for definition, layout, fields in unfilled:
        _fill(definition, layout, fields, decode)
    for definition, _, _ in unfilled:
        definition._registered()
    worlds = _worlds(registry)
    for group in registry.groups:
        if group.group_type == enums.GroupType.COMM_GROUP:
            world = worlds.get(group.paradigm.value, ())
            vars(group)["members"] = tuple(world[rank] if rank < len(world) else None
                                           for rank in group.members)
    return Definitions(registry, spaces, decode)


def in_writing_order(registry: DefinitionRegistry) -> Iterator[Any]:
    """Each kind follows those that it refers to."""
    metric_groups = [group for group in registry.groups
                     if group.group_type == enums.GroupType.METRIC]
    for name in """
            paradigms attributes system_tree_nodes system_tree_node_domains location_groups
            locations regions groups metric_members metrics metric_class_recorders comms parameters
            callsites callpaths rma_wins cart_dimensions cart_topologies cart_coordinates
            source_code_locations calling_contexts interrupt_generators io_paradigms io_files
            io_handles io_pre_created_handle_states paradigm_properties system_tree_node_properties
            location_group_properties location_properties callpath_parameters
            calling_context_properties io_file_properties""".split():
        if name == "comms":
            yield from metric_groups
        yield from (one for one in getattr(registry, name) if one not in metric_groups)


class Encoder:
    def __init__(self, registry: DefinitionRegistry) -> None:
        self._strings = registry.strings
        self._ranks = {paradigm: {location: rank for rank, location in enumerate(members)}
                       for paradigm, members in _worlds(registry).items()}

    def _items(self, definition: Any, layout: _schema.Layout, head: list[int]) -> list[int]:
        if layout.name == "IoParadigm":
            return [word for key, typed in definition._properties.items() for word in
                    (key.value, *_values.encode_typed(typed.type_id, typed.value, self._strings))]
        items = getattr(definition, _NAMES[layout.name][-1])
        if layout.name == "Group" and definition.group_type == enums.GroupType.COMM_GROUP:
            ranks = self._ranks.get(definition.paradigm.value, {})
            if not all(member in ranks for member in items):
                raise TraceWriterError(f"{definition!r} has members that are in no COMM_LOCATIONS "
                                       f"group of {definition.paradigm}")
            return [ranks[member] for member in items]
        item_type = _type_of(layout.items[0], head)
        return [_values.encode(item_type, item, self._strings) for item in items]

    def record(self, definition: Any) -> list[int]:
        layout = _schema.DEFINITIONS[type(definition).__name__]
        words: list[int] = []
        for name, field in zip(_NAMES[layout.name], layout.fields):
            words.append(_values.encode(_type_of(field, words), getattr(definition, name),
                                        self._strings))
        if layout.items:
            items = self._items(definition, layout, words)
            words += [len(items) // len(layout.items), *items]
        return [layout.kind, definition._ref if layout.space else 0, len(words), *words]
