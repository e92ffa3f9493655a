#!/usr/bin/env bash
# Builds the release files from the last commit: packaging/release.sh FOLDER
# The source archive, the binary archive and the wheel for glibc 2.17, and a .deb for this Debian.
# Publish all that FOLDER then holds: linked-libraries.txt says why.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
out=$(realpath "$1")
toolchain=${RANKSCOPE_TOOLCHAIN:-$source/build/portable}
version=$(sed -n 's/^project(rankscope VERSION \([0-9.]*\).*/\1/p' "$source/CMakeLists.txt")
name=rankscope-$version
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git -C "$source" archive --prefix="$name/" HEAD | tar x
(cd "$name/viewer" && npm ci --no-audit --no-fund --loglevel=error && node build.mjs dist &&
    mv dist/site/licenses.txt dist && rm -rf node_modules dist/site)
mkdir "$name/vendor"
cp /usr/include/stb/stb_truetype.h /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf "$name/vendor"
cp /usr/share/doc/fonts-dejavu-core/copyright "$name/vendor/DejaVuSans.txt"
tar czf "$out/$name.tar.gz" --owner=0 --group=0 "$name"

cmake -S "$name" -B debian -G Ninja -DCMAKE_INSTALL_PREFIX=/usr
cmake --build debian --target package
cp debian/*.deb "$out"

"$source/packaging/portable-toolchain.sh" "$toolchain"
portable=$name-linux-$(uname -m)
# The root path keeps this machine's libraries and its MPI out of the build.
PKG_CONFIG_LIBDIR=$toolchain/prefix/lib/pkgconfig cmake -S "$name" -B portable -G Ninja \
    -DCMAKE_C_COMPILER="$(echo "$toolchain"/conda/bin/*-conda-linux-gnu-gcc)" \
    -DCMAKE_FIND_ROOT_PATH="$toolchain/prefix" -DCMAKE_PREFIX_PATH=/ \
    -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE}=ONLY -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_{EXE,SHARED}_LINKER_FLAGS="-Wl,--gc-sections -static-libgcc" \
    -DCMAKE_C_STANDARD_LIBRARIES="-ldl -lrt -lm -lpthread" -DRANKSCOPE_MPI=OFF
cmake --build portable
cmake --install portable --strip --prefix "$portable"
# The compiler writes its own folder into each file's search path.
"$toolchain/conda/bin/patchelf" --remove-rpath "$portable"/{bin/rankscope,lib/*.so.*.*,lib/rankscope/*.so}
cp -r "$toolchain/prefix/licenses" "$portable/share/doc/rankscope"
cp "$name/packaging/linked-libraries.txt" "$portable/share/doc/rankscope/licenses/README"
cp "$toolchain/prefix/elfutils-source.tar" "$out"
tar czf "$out/$portable.tar.gz" --owner=0 --group=0 "$portable"

(cd "$name" && RANKSCOPE_PREFIX=$work/$portable /usr/bin/python3 -m pip wheel -q --no-deps \
    --no-build-isolation --config-settings "--build-option=--plat-name=manylinux2014_$(uname -m)" \
    -w "$out" .)
ls -l "$out"
