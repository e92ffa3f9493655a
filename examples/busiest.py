"""Prints the regions of a trace that took the most time: python busiest.py TRACE"""

import sys

import numpy

import rankscope

trace = rankscope.open_trace(sys.argv[1])
calls = trace.intervals
seconds = numpy.bincount(calls["region"], weights=calls["end"] - calls["start"])
for region in numpy.argsort(-seconds)[:10]:
    print(f"{seconds[region]:10.3f} s  {trace.regions['name'][region]}")
