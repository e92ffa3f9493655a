#!/bin/bash
# labels: once
# Runs the tests in viewer/tests in Chromium.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

npm --prefix "$SOURCE/viewer" test
