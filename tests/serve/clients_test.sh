#!/usr/bin/env bash
# labels: threads
# The server behind a proxy and among idle connections, and what others on the node can see.
# shellcheck source=tests/serve/lib.sh
source "$(dirname "$0")/lib.sh"

"$RANKSCOPE" demo whole
"$RANKSCOPE" export whole --to otf2 --ranks 0-3 -o run

start run --bind 127.0.0.2 --allow-host portal.example
[[ $URL == http://127.0.0.2:* ]] || fail "odd URL: $URL"
port=${origin##*:}
get 200 "$URL"
get 200 -H 'Host: portal.example' "$origin/node/login1/$port/$token/manifest.json"
get 403 -H 'Host: portal.example' "$origin/node/login1/$port/manifest.json"
get 200 -H "Cookie: hub=$(head -c 40000 /dev/zero | tr '\0' x)" "$URL"

# Without room being made, the request would wait for several of the library's 30 s timeouts.
for ((i = 0; i < 150; i++)); do
    exec {held}<>"/dev/tcp/127.0.0.2/$port"
    ((i % 2)) || printf 'GET / HTTP/1.1\r\n' >&"$held"
done
get 200 --max-time 25 "${URL}manifest.json"

# Selections wait for each other.
asked=()
for i in {1..8}; do asked+=(-o "selection$i" "${URL}report/0.json?begin=${i}ms"); done
curl -sf --no-progress-meter --noproxy '*' --parallel --parallel-immediate "${asked[@]}"
for i in {1..8}; do same_output "jq . selection$i" "'$RANKSCOPE' report run --json --begin ${i}ms | jq ."; done
stop 0

# The browser gets a private page that holds the URL.
mkdir bin
mkfifo opened
# shellcheck disable=SC2016
printf '#!/bin/sh\necho "$*" >opened\n' >bin/xdg-open
chmod +x bin/xdg-open
DISPLAY=:99 PATH=$PWD/bin:$PATH "$RANKSCOPE" view -q run >url &
server=$!
read -r URL <url
read -r page <opened
[[ $page != *$(basename "$URL")* ]] || fail "the token is in the browser's arguments"
equal "$(stat -c %a "$page")" 600
contains "$page" "$URL"
stop 0
[ ! -e "$page" ] || fail "the page is left"
