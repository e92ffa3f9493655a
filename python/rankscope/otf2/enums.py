"""OTF2's enumerations. Unlike those of `enum`, they hold any value: a newer tracer may use more."""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any, Callable, ClassVar

from . import _schema


class EnumBase:
    __slots__ = ("value",)
    _names: ClassVar[dict[int, str]]

    def __init__(self, value: int = 0) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EnumBase) or type(other) is not type(self):
            raise TypeError(f"{self} cannot be compared with {other!r}")
        return self.value == other.value

    def __hash__(self) -> int:
        return hash((type(self), self.value))

    def __bool__(self) -> bool:
        return self.value != 0

    def __repr__(self) -> str:
        name = self._names.get(self.value)
        return f"{type(self).__name__}.{name}" if name else f"{type(self).__name__}({self.value})"


class EnumBitset(EnumBase):
    __slots__ = ()

    def _bits_of(self, other: EnumBitset) -> int:
        if type(other) is not type(self):
            raise TypeError(f"{self} cannot be combined with {other!r}")
        return other.value

    def __or__(self, other: EnumBitset) -> EnumBitset:
        return type(self)(self.value | self._bits_of(other))

    def __and__(self, other: EnumBitset) -> EnumBitset:
        return type(self)(self.value & self._bits_of(other))

    def __xor__(self, other: EnumBitset) -> EnumBitset:
        return type(self)(self.value ^ self._bits_of(other))

    def __invert__(self) -> EnumBitset:
        return type(self)(self.value ^ 0xFFFFFFFF)


def _make(base: type[EnumBase], name: str, members: str, after: Callable[[int], int]) -> Any:
    names: dict[int, str] = {}
    made = type(name, (base,), {"__slots__": (), "__module__": __name__, "_names": names})
    value = 0
    for member in members.split():
        label, _, given = member.partition("=")
        value = int(given or value)
        names[value] = label
        setattr(made, label, made(value))
        value = after(value)
    return made


def _enum(name: str, members: str) -> Any:
    """Members count up from 0, or from the last value given."""
    return _make(EnumBase, name, members, lambda value: value + 1)


def _flags(name: str, members: str) -> Any:
    """Members are 0, 1, 2, 4 and so on."""
    return _make(EnumBitset, name, members, lambda value: 2 * value or 1)


FileMode = _enum("FileMode", "WRITE READ MODIFY")
FlushType = _enum("FlushType", "NO_FLUSH FLUSH")
Compression = _enum("Compression", "UNDEFINED NONE ZLIB")
Boolean = _enum("Boolean", "FALSE TRUE")
FileType = _enum("FileType", """
    ANCHOR GLOBAL_DEFS LOCAL_DEFS EVENTS SNAPSHOTS THUMBNAIL MARKER SIONRANKMAP""")
FileSubstrate = _enum("FileSubstrate", "UNDEFINED POSIX SION NONE")
MappingType = _enum("MappingType", """
    STRING ATTRIBUTE LOCATION REGION GROUP METRIC COMM PARAMETER RMA_WIN SOURCE_CODE_LOCATION
    CALLING_CONTEXT INTERRUPT_GENERATOR IO_FILE IO_HANDLE LOCATION_GROUP""")
Type = _enum("Type", """
    NONE UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 FLOAT DOUBLE STRING ATTRIBUTE
    LOCATION REGION GROUP METRIC COMM PARAMETER RMA_WIN SOURCE_CODE_LOCATION CALLING_CONTEXT
    INTERRUPT_GENERATOR IO_FILE IO_HANDLE LOCATION_GROUP""")
Paradigm = _enum("Paradigm", """
    UNKNOWN USER COMPILER OPENMP MPI CUDA MEASUREMENT_SYSTEM PTHREAD HMPP OMPSS HARDWARE GASPI
    UPC SHMEM WINTHREAD QTTHREAD ACETHREAD TBBTHREAD OPENACC OPENCL MTAPI SAMPLING NONE HIP
    KOKKOS OPENMP_TARGET""")
ParadigmClass = _enum("ParadigmClass", "PROCESS THREAD_FORK_JOIN THREAD_CREATE_WAIT ACCELERATOR")
ParadigmProperty = _enum("ParadigmProperty", "COMM_NAME_TEMPLATE RMA_WIN_NAME_TEMPLATE RMA_ONLY")
ThumbnailType = _enum("ThumbnailType", "REGION METRIC ATTRIBUTES COMM IO_HANDLE RMA_WIN")
SystemTreeDomain = _enum("SystemTreeDomain", """
    MACHINE SHARED_MEMORY NUMA SOCKET CACHE CORE PU ACCELERATOR_DEVICE NETWORKING_DEVICE""")
LocationGroupType = _enum("LocationGroupType", "UNKNOWN PROCESS ACCELERATOR")
LocationType = _enum("LocationType", "UNKNOWN CPU_THREAD ACCELERATOR_STREAM GPU=2 METRIC")
RegionRole = _enum("RegionRole", """
    UNKNOWN FUNCTION WRAPPER LOOP CODE PARALLEL SECTIONS SECTION WORKSHARE SINGLE SINGLE_SBLOCK
    MASTER CRITICAL CRITICAL_SBLOCK ATOMIC BARRIER IMPLICIT_BARRIER FLUSH ORDERED
    ORDERED_SBLOCK TASK TASK_CREATE TASK_WAIT COLL_ONE2ALL COLL_ALL2ONE COLL_ALL2ALL COLL_OTHER
    FILE_IO POINT2POINT RMA DATA_TRANSFER ARTIFICIAL THREAD_CREATE THREAD_WAIT TASK_UNTIED
    ALLOCATE DEALLOCATE REALLOCATE FILE_IO_METADATA CANCEL KERNEL""")
RegionFlag = _flags("RegionFlag", "NONE DYNAMIC PHASE")
GroupType = _enum("GroupType", """
    UNKNOWN LOCATIONS REGIONS METRIC COMM_LOCATIONS COMM_GROUP COMM_SELF""")
GroupFlag = _flags("GroupFlag", "NONE GLOBAL_MEMBERS")
Base = _enum("Base", "BINARY DECIMAL")
MetricOccurrence = _enum("MetricOccurrence", "SYNCHRONOUS_STRICT SYNCHRONOUS ASYNCHRONOUS")
MetricType = _enum("MetricType", "OTHER PAPI RUSAGE USER")
MetricValueProperty = _enum("MetricValueProperty", "ACCUMULATED ABSOLUTE RELATIVE")
MetricTiming = _enum("MetricTiming", "START POINT=16 LAST=32 NEXT=48")
MetricMode = _enum("MetricMode", """
    ACCUMULATED_START ACCUMULATED_POINT=16 ACCUMULATED_LAST=32 ACCUMULATED_NEXT=48
    ABSOLUTE_POINT=17 ABSOLUTE_LAST=33 ABSOLUTE_NEXT=49 RELATIVE_POINT=18 RELATIVE_LAST=34
    RELATIVE_NEXT=50""")
MetricScope = _enum("MetricScope", "LOCATION LOCATION_GROUP SYSTEM_TREE_NODE GROUP")
RecorderKind = _enum("RecorderKind", "UNKNOWN ABSTRACT CPU GPU")
ParameterType = _enum("ParameterType", "STRING INT64 UINT64")
CartPeriodicity = _enum("CartPeriodicity", "FALSE TRUE")
InterruptGeneratorMode = _enum("InterruptGeneratorMode", "TIME COUNT")
MeasurementMode = _enum("MeasurementMode", "ON=1 OFF")
CollectiveOp = _enum("CollectiveOp", """
    BARRIER BCAST GATHER GATHERV SCATTER SCATTERV ALLGATHER ALLGATHERV ALLTOALL ALLTOALLV
    ALLTOALLW ALLREDUCE REDUCE REDUCE_SCATTER SCAN EXSCAN REDUCE_SCATTER_BLOCK CREATE_HANDLE
    DESTROY_HANDLE ALLOCATE DEALLOCATE CREATE_HANDLE_AND_ALLOCATE DESTROY_HANDLE_AND_DEALLOCATE""")
RmaSyncType = _enum("RmaSyncType", "MEMORY NOTIFY_IN NOTIFY_OUT")
RmaSyncLevel = _flags("RmaSyncLevel", "NONE PROCESS MEMORY")
LockType = _enum("LockType", "EXCLUSIVE SHARED")
RmaAtomicType = _enum("RmaAtomicType", """
    ACCUMULATE INCREMENT TEST_AND_SET COMPARE_AND_SWAP SWAP FETCH_AND_ADD FETCH_AND_INCREMENT
    FETCH_AND_ACCUMULATE""")
IoParadigmClass = _enum("IoParadigmClass", "SERIAL PARALLEL")
IoParadigmFlag = _flags("IoParadigmFlag", "NONE OS")
IoParadigmProperty = _enum("IoParadigmProperty", "VERSION")
IoHandleFlag = _flags("IoHandleFlag", "NONE PRE_CREATED ALL_PROXY")
IoAccessMode = _enum("IoAccessMode", "READ_ONLY WRITE_ONLY READ_WRITE EXECUTE_ONLY SEARCH_ONLY")
IoCreationFlag = _flags("IoCreationFlag", """
    NONE CREATE TRUNCATE DIRECTORY EXCLUSIVE NO_CONTROLLING_TERMINAL NO_FOLLOW PATH
    TEMPORARY_FILE LARGEFILE NO_SEEK UNIQUE""")
IoStatusFlag = _flags("IoStatusFlag", """
    NONE CLOSE_ON_EXEC APPEND NON_BLOCKING ASYNC SYNC DATA_SYNC AVOID_CACHING NO_ACCESS_TIME
    DELETE_ON_CLOSE""")
IoSeekOption = _enum("IoSeekOption", "FROM_START FROM_CURRENT FROM_END DATA HOLE")
IoOperationMode = _enum("IoOperationMode", "READ WRITE FLUSH")
IoOperationFlag = _flags("IoOperationFlag", "NONE NON_BLOCKING COLLECTIVE")
CommFlag = _flags("CommFlag", "NONE CREATE_DESTROY_EVENTS")
RmaWinFlag = _flags("RmaWinFlag", "NONE CREATE_DESTROY_EVENTS")
CollectiveRoot = _enum("CollectiveRoot", "NONE=4294967295 SELF=4294967294 THIS_GROUP=4294967293")


def _undefined(c_type: str) -> Any:
    holder = getattr(ctypes, "c_" + c_type[:-2])
    return holder(-1 if c_type[0] == "u" else 1 << 8 * ctypes.sizeof(holder) - 1)


Undefined: Any = SimpleNamespace(
    TYPE=ctypes.c_uint8(-1), TIMESTAMP=ctypes.c_uint64(-1), MARKER=ctypes.c_uint32(-1),
    **{known.name: _undefined(known.c_type) for known in _schema.TYPES.values()
       if known.form == "REFERENCE" or known.name.strip("U123468") == "INT"})

__all__ = [
    "Base", "Boolean", "CartPeriodicity", "CollectiveOp", "CollectiveRoot", "CommFlag",
    "Compression", "FileMode", "FileSubstrate", "FileType", "FlushType", "GroupFlag", "GroupType",
    "InterruptGeneratorMode", "IoAccessMode", "IoCreationFlag", "IoHandleFlag", "IoOperationFlag",
    "IoOperationMode", "IoParadigmClass", "IoParadigmFlag", "IoParadigmProperty", "IoSeekOption",
    "IoStatusFlag", "LocationGroupType", "LocationType", "LockType", "MappingType",
    "MeasurementMode", "MetricMode", "MetricOccurrence", "MetricScope", "MetricTiming",
    "MetricType", "MetricValueProperty", "Paradigm", "ParadigmClass", "ParadigmProperty",
    "ParameterType", "RecorderKind", "RegionFlag", "RegionRole", "RmaAtomicType", "RmaSyncLevel",
    "RmaSyncType", "RmaWinFlag", "SystemTreeDomain", "ThumbnailType", "Type", "Undefined"]
