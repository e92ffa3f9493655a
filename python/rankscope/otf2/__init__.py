"""Reads and writes OTF2 traces, with the interface of OTF2's own Python package.

    from rankscope import otf2

    with otf2.reader.open("traces.otf2") as trace:
        for location, event in trace.events:
            ...
"""

from . import (attribute_list, attribute_value, definition_writer, definitions, enums, error,
               event_reader, event_writer, events, reader, registry, writer)
from .enums import *  # noqa: F401,F403

# The version of OTF2 whose interface this is.
__version__ = "3.0.2"

__all__ = ["attribute_list", "attribute_value", "definition_writer", "definitions", "enums",
           "error", "event_reader", "event_writer", "events", "reader", "registry", "writer"]
__all__ += enums.__all__
