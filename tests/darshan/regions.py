"""Prints the header of a little-endian log of format 3.41, and the inflated bytes of each region.

It shares no code with rankscope, so that it can tell whether two writers wrote the same.
"""

import bz2
import struct
import sys
import zlib
from pathlib import Path

SLOTS = 64
HEATMAP = 15
HEADER = struct.Struct(f"<8sqB7xQ{2 + 2 * SLOTS}Q{SLOTS}I")
JOB_FIELDS = 7 * 8 + 1024


def inflate(stored, compression):
    plain = b""
    while stored:
        stream = bz2.BZ2Decompressor() if compression == 1 else zlib.decompressobj()
        plain += stream.decompress(stored)
        assert stream.eof, "a stream is cut short"
        stored = stream.unused_data
    return plain


def names(plain):
    found, at = {}, 0
    while at < len(plain):
        end = plain.index(0, at + 8)
        found.setdefault(plain[at:at + 8], plain[at + 8:end])
        at = end + 1
    return sorted(found.items())


def without_pointers(heat_maps):
    """Darshan stores two addresses of its own memory in each record."""
    kept, at = b"", 0
    while at < len(heat_maps):
        (bins,) = struct.unpack_from("<q", heat_maps, at + 24)
        kept += heat_maps[at:at + 32] + heat_maps[at + 48:at + 48 + 16 * bins]
        at += 48 + 16 * bins
    return kept


log = Path(sys.argv[1]).read_bytes()
version, magic, compression, partial, *rest = HEADER.unpack_from(log)
print(version.rstrip(b"\0"), magic, compression, partial)
job = inflate(log[HEADER.size:rest[0]], compression)
command, *mounts = job[JOB_FIELDS:].rstrip(b"\0").split(b"\n")
print(job[:JOB_FIELDS].rstrip(b"\0"), command, sorted(mounts))
print(names(inflate(log[rest[0]:rest[0] + rest[1]], compression)))
for slot in range(SLOTS):
    offset, size = rest[2 + 2 * slot:4 + 2 * slot]
    if size:
        records = inflate(log[offset:offset + size], compression)
        if slot == HEATMAP:
            records = without_pointers(records)
        print(slot, rest[2 + 2 * SLOTS + slot], records.hex())
