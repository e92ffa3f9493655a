"""A user's script, which the tests run on both OTF2's package and ours.

    otf2_script.py write FOLDER | copy ANCHOR FOLDER | dump MOST_EVENTS ANCHOR...
"""

import itertools
import re
import sys

import otf2
from otf2 import events

# Debian's package is older than these.
SINCE_3_1 = {"Paradigm": ["OPENMP_TARGET"], "RegionRole": ["CANCEL", "KERNEL"],
             "ThumbnailType": ["COMM", "IO_HANDLE", "RMA_WIN"]}
KINDS = """strings paradigms paradigm_properties io_paradigms attributes system_tree_nodes
    system_tree_node_properties system_tree_node_domains location_groups location_group_properties
    locations location_properties regions callsites callpaths callpath_parameters groups
    metric_members metrics metric_classes metric_instances metric_class_recorders comms parameters
    rma_wins cart_dimensions cart_topologies cart_coordinates source_code_locations calling_contexts
    calling_context_properties interrupt_generators io_files io_regular_files io_directories
    io_file_properties io_handles io_pre_created_handle_states""".split()


def plain(value):
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [plain(item) for item in value]
    if isinstance(value, dict):
        return [(plain(key), plain(item)) for key, item in value.items()]
    if hasattr(value, "_ref") or not hasattr(value, "value"):
        return repr(value)
    return type(value).__name__, plain(value.value)


def dump(most, *anchors):
    print(sorted((name, [field[:2] for field in kind._fields])
                 for name, kind in vars(events).items() if name[0].isupper()
                 and hasattr(kind, "_fields")))
    for name in sorted(set(otf2.enums.__all__)):
        print(name, sorted((key, plain(value)) for key, value in vars(getattr(otf2, name)).items()
                           if key.isupper() and key not in SINCE_3_1.get(name, ())))
    for anchor in anchors:
        with otf2.reader.open(anchor) as trace:
            print(anchor, trace.definitions.clock_properties, len(trace.events))
            for kind in KINDS:
                for one in getattr(trace.definitions, kind):
                    # OTF2's package forgets an I/O paradigm's properties when it reads.
                    keys = getattr(one, "_properties", ()) if kind != "io_paradigms" else ()
                    print(kind, getattr(one, "_ref", None),
                          [(field.name, plain(getattr(one, field.name))) for field in one._fields],
                          plain({key: one[key] for key in keys}))
            for location, event in itertools.islice(trace.events, int(most)):
                print(location._ref, type(event).__name__, plain(vars(event)))


def define(made):
    """One definition of each kind, by the type that events name it with."""
    machine = made.system_tree_node("machine")
    node = made.system_tree_node("nœud", class_name="node", parent=machine)
    made.system_tree_node_property(node, "cores", value=-64)
    made.system_tree_node_domain(node, otf2.SystemTreeDomain.SHARED_MEMORY)
    made.paradigm(otf2.Paradigm.MPI, "MPI", otf2.ParadigmClass.PROCESS)
    made.paradigm_property(otf2.Paradigm.MPI, otf2.ParadigmProperty.COMM_NAME_TEMPLATE, value="c")
    process = made.location_group("rank", system_tree_parent=node)
    made.location_group_property(process, "load", value=0.25)
    threads = [made.location(name, group=process) for name in ("main", "worker", "idle")]
    region = made.region("solve", source_file="a.c", region_flags=otf2.RegionFlag.PHASE)
    made.location_property(threads[0], "host", value=process)
    made.callsite("a.c", 3, region, region)
    made.group("all", otf2.GroupType.COMM_LOCATIONS, otf2.Paradigm.MPI, members=threads)
    group = made.group("pair", otf2.GroupType.COMM_GROUP, otf2.Paradigm.MPI, members=[1, 0])
    comm = made.comm("world", group)
    topology = made.cart_topology("line", comm, [made.cart_dimension("x", 2)])
    made.cart_coordinate(topology, 1, [0])
    metric = made.metric_class([made.metric_member(str(kind), value_type=kind) for kind in
                                (otf2.Type.UINT64, otf2.Type.INT64, otf2.Type.DOUBLE)])
    made.metric_class_recorder(metric, threads[0])
    parameters = {kind: made.parameter(kind, getattr(otf2.ParameterType, kind))
                  for kind in ("STRING", "INT64", "UINT64")}
    made.callpath_parameter(made.callpath(None, region), parameters["INT64"], value=5)
    context = made.calling_context(region, made.source_code_location("a.c", 7), None)
    made.calling_context_property(context, "hot", value="yes")
    posix = made.io_paradigm("POSIX", "POSIX I/O", otf2.IoParadigmClass.SERIAL,
                             otf2.IoParadigmFlag.OS, {otf2.IoParadigmProperty.VERSION: "1"})
    file = made.io_regular_file("out.dat", node)
    made.io_file_property(made.io_directory("out", node), "system", value="ext4")
    handle = made.io_handle("stdout", file, posix, comm=comm)
    made.io_pre_created_handle_state(handle, otf2.IoAccessMode.WRITE_ONLY)
    return threads, parameters, {
        "StringRef": "text", "RegionRef": region, "CommRef": comm, "GroupRef": group,
        "MetricRef": made.metric_instance(metric, threads[0], scope=node),
        "RmaWinRef": made.rma_win("window", comm), "CallingContextRef": context,
        "InterruptGeneratorRef": made.interrupt_generator("timer", period=10),
        "IoParadigmRef": posix, "IoFileRef": file, "IoHandleRef": handle, "TimeStamp": 99,
        "ctypes.c_uint32": 70000, "ctypes.c_uint64": 2**63 + 1, "ctypes.c_int64": -2**40}


def write(folder):
    with otf2.writer.open(folder, timer_resolution=1000) as trace:
        threads, parameters, samples = define(trace.definitions)
        attributes = {trace.definitions.attribute(kind, type=getattr(otf2.Type, kind)): value
                      for kind, value in dict(INT8=-3, UINT16=300, INT32=-7, FLOAT=1.5, DOUBLE=-.1,
                                              STRING="é", LOCATION=threads[1]).items()}
        kinds = sorted(name for name, kind in vars(events).items()
                       if name[0].isupper() and hasattr(kind, "_fields"))
        for time, name in enumerate(kinds, 10):
            samples["array"] = [1, -2, 0.5] if name == "Metric" else ["-n", "4"]
            samples["ParameterRef"] = parameters[
                {"ParameterInt": "INT64", "ParameterUnsignedInt": "UINT64"}.get(name, "STRING")]
            values = [samples[kind] if kind in samples else getattr(otf2, kind)(1)
                      for _, kind, _ in getattr(events, name)._fields[1:-1]]
            method = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
            getattr(trace.event_writer("worker", group=threads[0].group), method)(time, *values)
            trace.event_writer_from_location(threads[0])(
                getattr(events, name)(time, *values, attributes=attributes))


def copy(anchor, folder):
    with otf2.reader.open(anchor) as source:
        with otf2.writer.open(folder, definitions=source.definitions) as target:
            for location, event in source.events:
                target.event_writer_from_location(location).write(event)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
