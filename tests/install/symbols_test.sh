#!/usr/bin/env bash
# labels: once
# The library exports just what the headers declare, and all that it ever promised.
source "$(dirname "$0")/../support/lib.sh"
export LC_ALL=C

nm -D --defined-only "$BUILD/librankscope.so" | awk '{ print $3 }' | sort >exported
cat "$SOURCE"/include/rankscope/*.h "$SOURCE"/src/{binding/python,formats/pmon/pickle}.h |
    grep -v '^#' | tr '\n' ' ' | grep -o 'RKS_API [^(;]*' |
    grep -o 'rks_[a-z0-9_]*$' | sort >declared
diff declared exported || fail "the headers (<) and the library (>) differ: see packaging/symbols.txt"
diff <(sort "$SOURCE/packaging/symbols.txt") exported || fail "a promised symbol is gone"

for header in "$SOURCE"/include/rankscope/*.h; do
    cc -std=c17 -Wall -Wextra -Werror -fsyntax-only -I"$SOURCE/include" -xc "$header"
    c++ -Wall -Werror -fsyntax-only -I"$SOURCE/include" -xc++ "$header"
done
if ldd "$RANKSCOPE" | grep libmpi; then fail "the plain program must need no MPI"; fi
