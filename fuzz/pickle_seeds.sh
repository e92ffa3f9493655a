#!/usr/bin/env bash
set -euo pipefail
printf '%s\n' '(dp1' "S'a'" p2 '(F1.5' I2 'V\u0153' "S'\\xe9\\n'" 'tp3' 'sg2' '(lNas.' >"$1/text"
printf '\x80\x04}\x94(\x8c\x01a\x94]\x94(K\x01M\x00\x01\x8a\x01\xffeh\x01\x8f(N\x90\x85u.' >"$1/binary"
