#!/usr/bin/env bash
# labels: once
source "$(dirname "$0")/../support/lib.sh"

RANKSCOPE_LIBRARY=$BUILD/librankscope.so /usr/bin/python3 -B -m pytest -q -p no:cacheprovider \
    --basetemp "$SCRATCH/pytest" "$SOURCE/tests/python"
