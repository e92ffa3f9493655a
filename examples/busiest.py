"""Prints the regions of a trace with the most time of their own: python busiest.py TRACE"""

import sys

import numpy

import rankscope

trace = rankscope.open_trace(sys.argv[1])
calls = trace.intervals
seconds = numpy.bincount(calls["region"], weights=calls["exclusive"])
for region in numpy.argsort(-seconds)[:10]:
    print(f"{seconds[region]:10.3f} s  {trace.regions['name'][region]}")
