"""Call graphs as files for callgrind_annotate and KCachegrind."""

from __future__ import annotations

import json
import os
import re
import tempfile
from typing import Mapping, Optional

from .. import _native
from ._graph import GraphNode, iter_callgraph
from ._metadata import extract_pmon_infos

Domains = Mapping[str, Optional[str]]

# Each counter's column, and what turns that into its unit. The format has no negative counters.
_COUNTERS = {
    "cpu_cpu": ("cpu", "cpu", 1), "mem_vmem": ("mem", "vmem", 1024),
    "cpu_user": ("cpu", "user", 1), "cpu_sys": ("cpu", "sys", 1), "cpu_real": ("cpu", "real", 1),
    "mem_rss": ("mem", "rss", 1024), "mem_malloc": ("mem", "mall", 1024),
    "mem_nallocs": ("mem", "nmall", 1), "mem_nfrees": ("mem", "nfree", 1),
    "mem_vmem_freed": ("mem", "vmem", -1024), "mem_rss_freed": ("mem", "rss", -1024),
}


def _counter(node: GraphNode, inclusive: bool, group: str, column: str, scale: int) -> int:
    if inclusive and column in ("vmem", "rss"):
        # Growth and release are summed apart, so that a caller has all of its callees' of each.
        return sum(_counter(below, False, group, column, scale)
                   for below, _ in iter_callgraph(node))
    return max(int((node.incl if inclusive else node.self)(group, column, 2) * scale), 0)


def callgraph_node_get_data(node: GraphNode, op_name: str = "self") -> str:
    """A node's 'self' or 'incl' costs as a line of a cachegrind file, in ms, KiB and calls."""
    if op_name not in ("self", "incl"):
        raise _native.UsageError(f"op_name is 'self' or 'incl', not {op_name!r}")
    return " ".join(str(_counter(node, op_name == "incl", *how)) for how in _COUNTERS.values())


def _domain(node: GraphNode, domains: Domains) -> str:
    ancestor: GraphNode | None = node
    while ancestor and domains:
        domain = domains.get(ancestor.name) if ancestor.ctype == "comp" else ancestor.ctype
        if domain is not None:
            return domain
        ancestor = ancestor.parent
    return node.ctype


def cnv_callgraph_to_cachegrind(root: GraphNode, oname: _native.Path,
                                metadata: Domains | None = None) -> None:
    """Writes one tree. `metadata` gives the domains of names, which become the objects."""
    numbers: dict[str, int] = {}
    lines = ["events: " + " ".join(_COUNTERS)]

    def identify(node: GraphNode, prefix: str) -> int:
        domain = _domain(node, metadata or {})
        for key, name in ("fl", f"{node.ctype}.cxx"), ("ob", f"{domain}.so"), ("fn", node.name):
            # A leading "(1)" would be read as an alias, unless a real alias stands before it.
            alias = f"({len(lines)}) " if name.startswith("(") else ""
            lines.append(f"{prefix}{key}={alias}" + re.sub(r"[\0-\x1f\x7f]", "?", name))
        return numbers.setdefault(node.name, len(numbers))

    for caller, _ in iter_callgraph(root):
        lines.append("")
        number = identify(caller, "")
        lines.append(f"{number} {callgraph_node_get_data(caller, 'self')}")
        for callee in caller.children:
            lines.append(f"calls=1 {identify(callee, 'c')}")
            lines.append(f"{number} {callgraph_node_get_data(callee, 'incl')}")

    target = os.path.abspath(os.fsdecode(oname))
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as staging:
        staged = os.path.join(staging, "profile")
        with open(staged, "w", encoding="utf-8", errors="surrogateescape") as out:
            out.writelines(line + "\n" for line in lines)
        os.replace(staged, target)


def create_cachegrind_files(fname: _native.Path = "ntuple.pmon.gz",
                            domainsdb: Domains | None = None) -> None:
    """Writes X.ini.cgc.out, X.evt.0000.cgc.out and so on, and X.fin.cgc.out, beside X.pmon.gz.

    `domainsdb` takes the place of the job's own map from algorithms to domains.
    """
    folder = os.path.dirname(os.path.abspath(os.fsdecode(fname)))
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        options = {}
        if domainsdb is not None:
            own = (extract_pmon_infos(fname) or {}).get("domains_a2d") or {}
            options["domains"] = os.path.join(staging, "domains.json")
            with open(options["domains"], "w", encoding="utf-8") as out:
                json.dump({**dict.fromkeys(own), **domainsdb}, out)
        profiles = os.path.join(staging, "profiles")
        with _native.Context(options) as context:
            context.call("rks_export", context, _native.path(fname), b"callgrind",
                         _native.path(profiles))
        for name in os.listdir(profiles):
            os.replace(os.path.join(profiles, name), os.path.join(folder, name))
