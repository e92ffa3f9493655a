#!/usr/bin/env bash
# Writes small logs and a file of Drishti's thresholds into the folder $1.
set -euo pipefail
bash "$(dirname "$0")/darshan_seeds.sh" "$1"
echo '{"small": {"requests": 0.2, "requests_absolute": 10}, "metadata": {"time_rank": 5}}' >"$1/config"
