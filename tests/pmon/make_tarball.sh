#!/usr/bin/env bash
# make_tarball.sh OUT [NAME=VALUE...]: packs a simulated job. See make_job.sh for the values.
set -euo pipefail
make_job=$(dirname "$0")/make_job.sh
out=$1
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
bash "$make_job" stream "$@" >"$folder/job.pmon.stream"
bash "$make_job" pmonsd >"$folder/job.pmon.pmonsd.txt"
sqlite3 "$folder/job.pmon.dat" <<'END'
PRAGMA page_size = 1024;
CREATE TABLE shelf (key TEXT PRIMARY KEY NOT NULL, value BLOB);
INSERT INTO shelf VALUES ('hostname', replace('S"node7"|p1|.', '|', char(10))),
  ('domains_a2d', replace('(dp1|S"Tracker"|p2|S"id"|sS"Calo"|Ns.', '|', char(10)));
END
tar czf "$out" -C "$folder" job.pmon.dat job.pmon.stream job.pmon.pmonsd.txt
