"""The call graph: a tree for initialisation, for each event and for finalisation."""

from __future__ import annotations

from typing import Any, Iterable, Iterator

import numpy as np

from .. import _native
from ._stream import NODE, START, STOP, Stream

_COMPONENT_STEPS = ("ini", "evt", "fin")
_PHASES = (*_COMPONENT_STEPS, "outside")
# Makes sums binary64, whatever the version of numpy.
_ZERO = np.float64(0)


class GraphNode:
    """One call. An index such as ('cpu', 'cpu', 2) leads into `data`, its row of the tables."""

    def __init__(self, name: str, parent: GraphNode | None = None,
                 children: Iterable[GraphNode] | None = None, comp_type: str = "comp",
                 stage: str | None = None) -> None:
        self.name = name
        self.parent = parent
        self.children = list(children or ())
        self.ctype = comp_type
        self.stage = stage
        self.data: Any = None
        self.data_idx: tuple[str, str, int] | None = None
        self.finished = True

    def __repr__(self) -> str:
        caller = self.parent.name if self.parent else "<root>"
        return f"<GraphNode[{self.name}] p=[{caller}] c=[{len(self.children)}] type=[{self.ctype}]>"

    def __getitem__(self, position: int) -> GraphNode:
        return self.children[position]

    def incl(self, *index: str | int) -> Any:
        """The value with all nested calls. A call that never stopped counts only those."""
        value = self.data
        try:
            for key in index:
                value = value[key]
        except (IndexError, KeyError, TypeError, ValueError):
            raise IndexError(f"no such index {index!r}") from None
        return self.excl(*index) if not self.finished and index[-1:] == (2,) else value

    def excl(self, *index: str | int) -> Any:
        """The sum of the children's incl(): what self() excludes."""
        return sum((child.incl(*index) + _ZERO for child in self.children), _ZERO)

    def self(self, *index: str | int) -> Any:
        """The value without nested calls."""
        return self.incl(*index) - self.excl(*index)

    def ies(self, *index: str | int) -> dict[str, Any]:
        return {"incl": self.incl(*index), "excl": self.excl(*index), "self": self.self(*index)}

    def has_index(self, *index: str | int) -> bool:
        try:
            self.incl(*index)
        except IndexError:
            return False
        return True


def build_callgraph(fname: _native.Path) -> dict[str, list[GraphNode]]:
    """The roots of 'ini', 'evt' and 'fin', and of 'outside' if any calls lie between phases."""
    stream = Stream(fname)
    graph: dict[str, list[GraphNode]] = {phase: [] for phase in _COMPONENT_STEPS}
    ends = {label: (step, name, STOP) for label, (step, name) in stream.labels.items()}
    current: GraphNode | None = None
    for span, label, kind, _, phase in stream.outline[stream.outline["roles"] & NODE > 0].tolist():
        if kind == START:
            step, name = stream.labels[label]
            node = GraphNode(name, current, None, "comp" if step in _COMPONENT_STEPS else step,
                             _PHASES[phase])
            node.data = stream.spans[span]
            node.data_idx = ends[label]
            (current.children if current else graph.setdefault(_PHASES[phase], [])).append(node)
            current = node
        elif current:
            current.finished = kind == STOP
            current = current.parent
    return graph


def iter_callgraph(node: GraphNode) -> Iterator[tuple[GraphNode, int]]:
    """Yields (node, depth) for a node and all below it, callers first."""
    pending = [(node, 0)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending.extend((child, depth + 1) for child in reversed(node.children))
