#!/usr/bin/env bash
# Writes the inflated supplement of a recorded command into the given folder.
mkdir -p "$1"
seeds=$(realpath "$1")
source "$(dirname "$0")/../tests/support/lib.sh"

"$RANKSCOPE" record -q -o log.darshan -- sh -c 'mkdir sub; cat /etc/passwd >>sub/copy'
/usr/bin/python3 -c '
import struct, sys, zlib
log = open("log.darshan", "rb").read()
start, = struct.unpack_from("<Q", log, 48 + 63 * 16)
sys.stdout.buffer.write(zlib.decompress(log[start:]))' >"$seeds/recorded"
