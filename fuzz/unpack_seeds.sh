#!/usr/bin/env bash
set -euo pipefail
cd "$1"
mkdir -p run/traces
seq 50 >run/traces/0.evt
ln run/traces/0.evt run/twin
ln -s traces run/link
tar cf plain.tar run
tar czf run.tar.gz run
tar cJf run.tar.xz run
python3 -m zipfile -c run.zip run/traces
gzip <run/twin >single.gz
rm -r run
