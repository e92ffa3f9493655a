"""Usage: hdf5_habits.py NAME [cured]. See habit.h for how long each runs."""
import sys
import time

import h5py
import numpy

name, cured = sys.argv[1], len(sys.argv) > 2
ROWS, COLUMNS = 500, 20000


def rounds():
    start = time.monotonic()
    for i in range(COLUMNS):
        if i >= 3 and (cured or time.monotonic() - start > 0.5):
            return
        yield i


with h5py.File("out.h5", "w") as file:
    if name == "columns":
        chunks = (ROWS, 1) if cured else None
        grid = file.create_dataset("grid", (ROWS, COLUMNS), "f8", chunks=chunks)
        for i in rounds():
            grid[:, i] = numpy.ones(ROWS)
    elif name == "tiny_chunks":
        chunks = (1, COLUMNS if cured else 4)
        grid = file.create_dataset("grid", (COLUMNS, COLUMNS), "f8", chunks=chunks)
        for i in rounds():
            grid[i] = numpy.ones(COLUMNS)
