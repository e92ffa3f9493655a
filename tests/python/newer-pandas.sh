#!/usr/bin/env bash
# Runs the Python tests under pandas 2 and 3, from conda-forge; ./test uses Debian's pandas 1.
# It needs micromamba and a built build/. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

for version in 2 3; do
    folder=$PWD/build/pandas$version
    [ -d "$folder" ] || micromamba create -y -q -p "$folder" -c conda-forge "pandas=$version" \
        pytest cffi matplotlib-base
    "$folder/bin/python" -B -m pytest -q -p no:cacheprovider "$@"
done
