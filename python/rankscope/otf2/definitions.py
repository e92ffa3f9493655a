"""Every kind of definition. Get them from a reader's or writer's `definitions`."""

from __future__ import annotations

from typing import Any

from . import enums
from ._definition import (Definition, NamedDefinition, PropertyDefinition, RefDefinition,
                          get_type_id, no_default)
from .attribute_value import AttributeValue
from .error import TraceWriterError


class String(RefDefinition):
    name: str


class ClockProperties(Definition):
    timer_resolution: int
    global_offset: int = 0
    trace_length: int = 0
    realtime_timestamp: int = enums.Undefined.TIMESTAMP.value


class Attribute(NamedDefinition):
    name: str
    description: str = ""
    type: Any = enums.Type.STRING


class SystemTreeNode(NamedDefinition):
    name: str
    class_name: str = ""
    parent: SystemTreeNode | None = None


class LocationGroup(NamedDefinition):
    name: str
    location_group_type: Any = enums.LocationGroupType.PROCESS
    system_tree_parent: SystemTreeNode
    creating_location_group: LocationGroup | None = None


class Location(NamedDefinition):
    name: str
    type: Any = enums.LocationType.CPU_THREAD
    number_of_events: int = 0
    group: LocationGroup


class Region(NamedDefinition):
    name: str
    canonical_name: str | None = None
    description: str = ""
    region_role: Any = enums.RegionRole.FUNCTION
    paradigm: Any = enums.Paradigm.NONE
    region_flags: Any = enums.RegionFlag.NONE
    source_file: str | None = None
    begin_line_number: int = 0
    end_line_number: int = 0

    def _complete(self, values: dict[str, Any]) -> None:
        super()._complete(values)
        if values["canonical_name"] is None:
            values["canonical_name"] = values["name"]


class Callsite(RefDefinition):
    source_file: str | None = None
    line_number: int = 0
    entered_region: Region
    left_region: Region


class Callpath(RefDefinition):
    parent: Callpath | None
    region: Region


class Group(NamedDefinition):
    """The members of a COMM_GROUP may be given as ranks, and are always kept as locations."""

    name: str
    group_type: Any
    paradigm: Any = enums.Paradigm.NONE
    group_flags: Any = enums.GroupFlag.NONE
    members: tuple[Any, ...]

    def _world(self) -> Group | None:
        """The group that lists the location of each rank of this paradigm."""
        return next((group for group in self._registry
                     if group.group_type == enums.GroupType.COMM_LOCATIONS
                     and group.paradigm == self.paradigm), None)

    def _complete(self, values: dict[str, Any]) -> None:
        super()._complete(values)
        if no_default is values["members"] or no_default is values["group_type"]:
            return
        members = values["members"] = tuple(values["members"])
        if (self.group_type != enums.GroupType.COMM_GROUP
                or all(isinstance(member, Location) for member in members)):
            return
        world = self._world()
        if world is None:
            raise TraceWriterError(f"the group '{self.name}' needs a COMM_LOCATIONS group of "
                                   f"{self.paradigm} to be defined first")
        values["members"] = tuple(world.members[rank] for rank in members)

    def rank(self, location: Location) -> int:
        return self.members.index(location)

    def location(self, rank: int) -> Any:
        return self.members[rank]


class MetricMember(NamedDefinition):
    name: str
    description: str = ""
    metric_type: Any = enums.MetricType.OTHER
    metric_mode: Any = enums.MetricMode.ABSOLUTE_POINT
    value_type: Any = enums.Type.DOUBLE
    base: Any = enums.Base.DECIMAL
    exponent: int = 0
    unit: str = ""


class Metric(RefDefinition):
    @property
    def member(self) -> Any:
        """The only member."""
        members = getattr(self, "members")
        if len(members) != 1:
            raise AttributeError(f"{self!r} has {len(members)} members, not one")
        return members[0]


class MetricClass(Metric):
    members: tuple[MetricMember, ...]
    occurrence: Any = enums.MetricOccurrence.ASYNCHRONOUS
    recorder_kind: Any = enums.RecorderKind.UNKNOWN


class MetricInstance(Metric):
    metric_class: MetricClass
    recorder: Location
    metric_scope: Any = None
    scope: RefDefinition

    def _complete(self, values: dict[str, Any]) -> None:
        kinds = (Location, LocationGroup, SystemTreeNode, Group)
        if type(self.scope) not in kinds:
            raise TypeError("'scope' must be a location, location group, system tree node or group")
        values["metric_scope"] = enums.MetricScope(kinds.index(type(self.scope)))

    @property
    def members(self) -> tuple[MetricMember, ...]:
        return self.metric_class.members


class Comm(NamedDefinition):
    name: str
    group: Group
    parent: Comm | None = None
    flags: Any = enums.CommFlag.NONE

    def rank(self, location: Location) -> int:
        return self.group.rank(location)

    def location(self, rank: int) -> Any:
        return self.group.location(rank)


class InterComm(Comm):
    name: str
    groupA: Group
    groupB: Group
    parent: Comm | None = None
    flags: Any = enums.CommFlag.NONE


class Parameter(NamedDefinition):
    name: str
    parameter_type: Any = enums.ParameterType.STRING


class RmaWin(NamedDefinition):
    name: str
    comm: Comm
    flags: Any = enums.RmaWinFlag.NONE

    def rank(self, location: Location) -> int:
        return self.comm.rank(location)

    def location(self, rank: int) -> Any:
        return self.comm.location(rank)


class MetricClassRecorder(Definition):
    metric_class: MetricClass
    recorder: Location


class SystemTreeNodeProperty(PropertyDefinition):
    system_tree_node: SystemTreeNode
    name: str
    type: Any = None
    value: Any


class SystemTreeNodeDomain(Definition):
    system_tree_node: SystemTreeNode
    system_tree_node_domain: Any


class LocationGroupProperty(PropertyDefinition):
    location_group: LocationGroup
    name: str
    type: Any = None
    value: Any


class LocationProperty(PropertyDefinition):
    location: Location
    name: str
    type: Any = None
    value: Any


class CartDimension(NamedDefinition):
    name: str
    size: int
    cart_periodicity: Any = enums.CartPeriodicity.FALSE


class CartTopology(NamedDefinition):
    name: str
    communicator: Comm
    dimensions: tuple[CartDimension, ...]


class CartCoordinate(Definition):
    topology: CartTopology
    rank: int
    coordinates: tuple[int, ...]


class SourceCodeLocation(RefDefinition):
    file: str
    line_number: int = 0


class CallingContext(RefDefinition):
    region: Region
    source_code_location: SourceCodeLocation | None = None
    parent: CallingContext | None


class CallingContextProperty(PropertyDefinition):
    calling_context: CallingContext
    name: str
    type: Any = None
    value: Any


class InterruptGenerator(NamedDefinition):
    name: str
    interrupt_generator_mode: Any = enums.InterruptGeneratorMode.TIME
    base: Any = enums.Base.DECIMAL
    exponent: int = 0
    period: int


class Paradigm(Definition):
    paradigm: Any
    name: str
    paradigm_class: Any


class ParadigmProperty(PropertyDefinition):
    paradigm: Any
    property: Any
    type: Any = None
    value: Any


class IoFile(NamedDefinition):
    pass


class IoRegularFile(IoFile):
    name: str
    scope: SystemTreeNode


class IoDirectory(IoFile):
    name: str
    scope: SystemTreeNode


class IoFileProperty(PropertyDefinition):
    io_file: IoFile
    name: str
    type: Any = None
    value: Any


class IoParadigm(RefDefinition):
    identification: str
    name: str
    io_paradigm_class: Any = enums.IoParadigmClass.SERIAL
    io_paradigm_flags: Any = enums.IoParadigmFlag.NONE

    def __init__(self, registry: Any, ref: int, *args: Any, properties: Any = None,
                 **kwargs: Any) -> None:
        if len(args) == len(self._fields) + 1:
            args, properties = args[:-1], args[-1]
        super().__init__(registry, ref, *args, **kwargs)
        for key, value in (properties or {}).items():
            self[key] = value

    def __setitem__(self, key: Any, value: Any) -> None:
        if not isinstance(key, enums.IoParadigmProperty):
            raise TypeError(f"{key!r} is not an IoParadigmProperty")
        is_typed = isinstance(value, AttributeValue)
        self._properties[key] = value if is_typed else AttributeValue(value, get_type_id(value))


class IoHandle(NamedDefinition):
    name: str
    file: IoFile
    io_paradigm: IoParadigm
    io_handle_flags: Any = enums.IoHandleFlag.NONE
    comm: Comm | None = None
    parent: IoHandle | None = None


class IoPreCreatedHandleState(Definition):
    io_handle: IoHandle
    io_access_mode: Any
    io_status_flags: Any = enums.IoStatusFlag.NONE


class CallpathParameter(PropertyDefinition):
    callpath: Callpath
    parameter: Parameter
    type: Any = None
    value: Any


definitions = [kind for kind in Definition._kinds.values() if kind.__module__ == __name__]
__all__ = [kind.__name__ for kind in definitions] + ["get_type_id"]
