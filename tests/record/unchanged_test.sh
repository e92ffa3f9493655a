#!/usr/bin/env bash
# labels: once
# The recorded program cannot tell. With OLD_GLIBC set to the sysroots of older C libraries, such as
# those of conda-forge's sysroot_linux-64, the same runs on each of them too. The library is then
# built against the first, unless OLD_GLIBC_LIBRARY names one from the portable build.
source "$(dirname "$0")/lib.sh"

# check RECORDER...: it runs ./touchy with the mode as its last argument.
check() {
    for mode in $modes; do
        rm -f data
        expect 0 ./touchy "$mode"
        rm -f data log.darshan
        expect 0 "$@" "$mode"
        parse log.darshan
        lacks parsed incomplete
        counters data POSIX WRITES="$([ "$mode" = probes ] && echo 2 || echo 1)"
        [ "$mode" != clone ] || counters 'file[0-9]+' POSIX WRITES=2000
    done
}

modes="rlimit stack probes librt clone seccomp mlock"
cp "$PROGRAMS/touchy" .
check "$RANKSCOPE" record -q -o log.darshan -- ./touchy
equal "$(stat -c %a log.darshan)" 600
nothing_left

read -r -a roots <<<"${OLD_GLIBC:-}"
[ ${#roots[@]} -gt 0 ] || exit 0
modes=${modes% mlock} # their own libraries take more than the limit
old_cc() {
    cc -O2 -D_GNU_SOURCE --sysroot="${roots[0]}" -B"${roots[0]}/usr/lib64" -L"${roots[0]}/usr/lib64" "$@" -ldl -pthread
}
library=${OLD_GLIBC_LIBRARY:-$PWD/librankscope-record.so}
[ -f "$library" ] || old_cc -shared -fPIC -fvisibility=hidden -Wl,-z,now,--no-undefined -I "$SOURCE/src" -o "$library" \
    -DRKS_RECORD_TO_INSTALLED_PROGRAM='""' "$SOURCE"/src/record/{preload/*,session,environment,config,pattern}.c
for root in "${roots[@]}"; do
    old_cc -o touchy "$SOURCE/tests/record/programs/touchy.c" -Wl,-z,now,--disable-new-dtags,-rpath,"$root/lib64" \
        -Wl,--dynamic-linker,"$(echo "$root"/lib64/ld-linux*.so.?)"
    check "$RANKSCOPE" record -q -o log.darshan -- env LD_PRELOAD="$library" ./touchy
done
