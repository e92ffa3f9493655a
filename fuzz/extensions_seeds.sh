#!/bin/bash
# Writes the seeds of extensions_fuzz into a folder.
set -euo pipefail
cp "$(dirname "$0")/../tests/data/extensions-1.pv3dbin" "$1/"
