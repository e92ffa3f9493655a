"""PyDarshan's plots. They need pandas, and load matplotlib when they first draw."""

from .plot_access_histogram import plot_access_histogram
from .plot_dxt_heatmap2 import plot_dxt_heatmap2
from .plot_io_cost import plot_io_cost
from .plot_opcounts import plot_opcounts
from .plot_posix_access_pattern import plot_posix_access_pattern

__all__ = ["plot_access_histogram", "plot_dxt_heatmap2", "plot_io_cost", "plot_opcounts",
           "plot_posix_access_pattern"]
