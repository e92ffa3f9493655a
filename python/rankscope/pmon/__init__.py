"""ATLAS PerfMon files, through the functions of Athena's PerfMonSerializer."""

from ._cachegrind import (callgraph_node_get_data, cnv_callgraph_to_cachegrind,
                          create_cachegrind_files)
from ._graph import GraphNode, build_callgraph, iter_callgraph
from ._metadata import decode, encode, extract_pmon_files, extract_pmon_infos
from ._tables import extract_pmon_data, iextract_pmon_data, pmon_load

__all__ = [
    "GraphNode", "build_callgraph", "callgraph_node_get_data", "cnv_callgraph_to_cachegrind",
    "create_cachegrind_files", "decode", "encode", "extract_pmon_data", "extract_pmon_files",
    "extract_pmon_infos", "iextract_pmon_data", "iter_callgraph", "pmon_load",
]
