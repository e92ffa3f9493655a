#!/usr/bin/env bash
# The tables and reports for Python, with allocations and writes failing in turn.
source "$(dirname "$0")/lib.sh"

/usr/bin/python3 -S "$SOURCE/tests/chrome/make_job.py" job ranks=2 steps=2 layers=2 cause=loader
"$RANKSCOPE" convert -q job -o job.pv3dbin
tar czf job.tar.gz job.pv3dbin
export DRIVER=binding_fault_driver FAULT_TRIES=${FAULT_TRIES:-60}
survives - tables job.pv3dbin
survives - tables job.tar.gz
conclude
