#!/usr/bin/env bash
set -euo pipefail
cp "$(dirname "$0")"/../tests/data/pv3d/version-3.pv3dbin "$1"
