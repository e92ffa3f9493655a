#!/usr/bin/env bash
# Installs from each file that release.sh put in FOLDER, and from this repository's URL, outside
# the checkout, and tries each: packaging/release-check.sh FOLDER
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
release=$(realpath "$1")
try=$source/packaging/try-install.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

try_prefix() {
    "$try" program "$1"
    "$try" c "$1"
}

# try_pip NAME WHAT
try_pip() {
    /usr/bin/python3 -m venv --system-site-packages "$1"
    "$1/bin/pip" install -q --no-index --no-build-isolation "$2"
    "$try" program "$work/$1"
    "$try" python "$work/$1/bin/python"
}

echo "== the binary archive"
mkdir binary
tar xf "$release"/rankscope-*-linux-*.tar.gz -C binary --strip-components=1
files=(binary/{bin/rankscope,lib/librankscope.so,lib/rankscope/*.so})
objdump -p "${files[@]}" | awk '$1 == "NEEDED" && $2 !~ /^(lib(c|m|dl|rt|pthread)\.|ld-linux)/ ||
    $1 ~ /^R(UN)?PATH/ { print "more than glibc:", $0; found = 1 } END { exit found }'
newest=$(objdump -T "${files[@]}" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1)
echo "needs $newest"
printf '%s\n' "$newest" GLIBC_2.17 | sort -VC
try_prefix "$work/binary"

echo "== the same on glibc 2.17: the program, and both preloaded libraries"
conda=${RANKSCOPE_TOOLCHAIN:-$source/build/portable}/conda
root=$(echo "$conda"/*/sysroot)
loader=$(echo "$root"/lib64/ld-linux*.so.?)
cp -r binary old
"$conda/bin/patchelf" --set-interpreter "$loader" --force-rpath --set-rpath "$root/lib64" old/bin/rankscope
CC="$(echo "$conda"/bin/*-conda-linux-gnu-gcc) -Wl,--dynamic-linker,$loader,--disable-new-dtags,-rpath,$root/lib64" \
    "$try" program "$work/old"
# The test looks for its program beside rankscope, as in a build folder.
mkdir -p binary/bin/tests/record
cc -O2 -D_GNU_SOURCE -o binary/bin/tests/record/touchy "$source/tests/record/programs/touchy.c" -ldl -pthread
RANKSCOPE=$work/binary/bin/rankscope OLD_GLIBC=$root OLD_GLIBC_LIBRARY=$work/binary/lib/rankscope/librankscope-record.so \
    bash "$source/tests/record/unchanged_test.sh"

echo "== the wheel"
try_pip wheel "$(echo "$release"/*.whl)"
ls wheel/lib/python3*/site-packages/rankscope/licenses/{README,otf2,elfutils-{l,}gpl,licenses.txt} >/dev/null
tar tf "$release/elfutils-source.tar" | grep '^elfutils_.*orig' >/dev/null

echo "== the .deb, unpacked so that no root is needed"
apt-get install -qq --simulate "$release"/*.deb >/dev/null
dpkg-deb --extract "$release"/*.deb debian
try_prefix "$work/debian/usr"
ls debian/usr/share/doc/rankscope/licenses/{DejaVuSans,licenses}.txt >/dev/null

echo "== the source archive, without Node"
mkdir source
tar xf "$(find "$release" -name '*.tar.gz' ! -name '*-linux-*')" -C source --strip-components=1
cmake -S source -B source/build -G Ninja -DNODE=/bin/false -DNPM=/bin/false >/dev/null
cmake --build source/build >/dev/null
cmake --install source/build --prefix before-moving >/dev/null
mv before-moving moved
try_prefix "$work/moved"
try_pip from-source "$work/source"

echo "== a git URL"
try_pip from-git "git+file://$source"
