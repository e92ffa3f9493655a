#!/usr/bin/env bash
set -euo pipefail
seq 1 7 900 >"$1/digits"
