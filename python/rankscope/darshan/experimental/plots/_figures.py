"""What the plots share."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import numpy as np

from ..._text import printable


def pyplot() -> Any:
    try:
        import matplotlib.pyplot
    except ImportError as error:
        raise ImportError(f"the plots need matplotlib; install it ({error})") from error
    return matplotlib.pyplot


def new_figure(**options: Any) -> Any:
    """A figure that pyplot does not hold on to, so that a loop over logs does not pile them up."""
    figure = pyplot().figure(**options)
    pyplot().close(figure)
    return figure


def literal(name: str) -> str:
    """A name from a log as a label. matplotlib would take text between two `$` for a formula."""
    return printable(name).replace("$", r"\$")


def count_bars(ax: Any, labels: Sequence[str], series: Mapping[str, Sequence[int]],
               rotation: int, xlabel: str = "") -> Any:
    """A group of bars for each label. Returns a new figure, or None if it drew on `ax`."""
    axes = new_figure().add_subplot() if ax is None else ax
    places, width = np.arange(len(labels)), 0.8 / len(series)
    crowded = len(labels) * len(series) > 8
    for index, (name, counts) in enumerate(series.items()):
        bars = axes.bar(places + (index + 0.5) * width - 0.4, counts, width, label=name)
        axes.bar_label(bars, [f"{count:,}" if count else "" for count in counts], padding=3,
                       fontsize="small", rotation=90 if crowded else 0)
    axes.set_xticks(places)
    axes.set_xticklabels(labels, rotation=rotation, ha="right" if 0 < rotation < 90 else "center")
    highest = max(max(counts) for counts in series.values())
    axes.set(xlabel=xlabel, ylabel="Count", ylim=(0, max(highest, 1) * (1.25 if crowded else 1.1)))
    axes.locator_params(axis="y", integer=True)
    for side in "top", "right":
        axes.spines[side].set_visible(False)
    if len(series) > 1:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=len(series), frameon=False)
    if ax is not None:
        return None
    axes.figure.tight_layout()
    return axes.figure
