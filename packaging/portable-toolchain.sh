#!/usr/bin/env bash
# Usage: packaging/portable-toolchain.sh FOLDER
# Makes a compiler for glibc 2.17 in FOLDER/conda, and static builds of our libraries with it in
# FOLDER/prefix. They come from conda-forge where it has a static build, else from Debian's sources.
# It needs micromamba, dpkg-dev and tcl, and no root.
set -euo pipefail
mkdir -p "$1"
cd "$1"
top=$PWD
prefix=$top/prefix
[ ! -f "$prefix/done" ] || exit 0

[ -d conda ] || micromamba create -y -q -p "$top/conda" -c conda-forge gcc_linux-64=12 \
    sysroot_linux-64=2.17 json-c libpng zlib bzip2 xxhash nasm m4 patchelf
export CC=$top/conda/bin/x86_64-conda-linux-gnu-gcc
export CFLAGS="-O2 -fPIC -ffunction-sections -fdata-sections -ffile-prefix-map=$top=."
rm -rf "$prefix" sources
mkdir -p "$prefix"/{include,lib/pkgconfig,licenses} sources/apt/{lists/partial,parts}

cp -rL conda/include/{json-c,libpng16/*.h,zlib.h,zconf.h,bzlib.h,xxhash.h} "$prefix/include"
cp -L conda/lib/lib{json-c,png,z,bz2,xxhash}.a "$prefix/lib"

cd sources
# The machine's own Debian mirror, asked for sources.
for list in /etc/apt/sources.list /etc/apt/sources.list.d/debian.*; do
    [ ! -f "$list" ] || sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"apt/parts/${list##*/}"
done
apt=(apt-get -qq -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Etc::SourceParts=$PWD/apt/parts"
    -o Dir::Etc::SourceList=/dev/null -o "Dir::Cache=$PWD/apt")
"${apt[@]}" update
"${apt[@]}" source civetweb libisal libarchive libdeflate utf8proc sqlite3 elfutils libiberty \
    xz-utils libzstd
# Debian's patches rename OTF2's library, so that one is built as its makers ship it.
"${apt[@]}" source --download-only otf2
tar xf otf2_*.orig.tar.*

# library NAME FLAG_OR_SOURCE...
library() {
    mkdir "objects-$1"
    # shellcheck disable=SC2086
    (cd "objects-$1" && "$CC" $CFLAGS -w -c "${@:2}" && ar rcs "$prefix/lib/lib$1.a" ./*.o)
}

library civetweb -DNO_SSL -DNO_CGI -I"$(echo "$PWD"/civetweb-*/include)" "$PWD"/civetweb-*/src/civetweb.c
library deflate -I"$(echo "$PWD"/libdeflate-*/)" "$PWD"/libdeflate-*/lib/{,*/}*.c
library utf8proc "$PWD"/utf8proc-*/utf8proc.c
(cd sqlite3-*/ && ./configure --disable-tcl && make sqlite3.c)
library sqlite3 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_ENABLE_MATH_FUNCTIONS "$PWD"/sqlite3-*/sqlite3.c
cp civetweb-*/include/civetweb.h libdeflate-*/libdeflate.h utf8proc-*/utf8proc.h \
    sqlite3-*/sqlite3.h "$prefix/include"

(cd xz-utils-*/ && ./configure --disable-{shared,nls} --with-pic CC="$CC" CFLAGS="$CFLAGS" &&
    make -C src/liblzma -j "$(nproc)" && cp src/liblzma/.libs/liblzma.a "$prefix/lib" &&
    cp -r src/liblzma/api/lzma{,.h} "$prefix/include")
library zstd -DZSTD_DISABLE_ASM "$PWD"/libzstd-*/lib/{common,compress,decompress}/*.c
cp libzstd-*/lib/zstd{,_errors}.h "$prefix/include"

cmake -S libarchive-*/ -B objects-archive -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
    -DENABLE_{OPENSSL,LIBB2,LZ4,LIBXML2,EXPAT,PCREPOSIX,ACL,XATTR,ICONV,TEST,WERROR}=OFF
cmake --build objects-archive --target archive_static
cp objects-archive/libarchive/libarchive.a "$prefix/lib"
cp libarchive-*/libarchive/archive{,_entry}.h "$prefix/include"

(cd libisal-*/ && PATH=$top/conda/bin:$PATH make -f Makefile.unx -j "$(nproc)" CC="$CC -fPIC" lib &&
    cp bin/isa-l.a "$prefix/lib/libisal.a" && cp -r include "$prefix/include/isa-l")

(cd elfutils-*/ && PATH=$top/conda/bin:$PATH &&
    ./configure --disable-{nls,debuginfod,libdebuginfod,demangler} --without-{bzlib,lzma,zstd} \
        CC="$CC" CFLAGS="$CFLAGS -w" CPPFLAGS="-I$prefix/include" LDFLAGS="-L$prefix/lib" &&
    for part in lib libelf libcpu backends libebl libdwelf libdwfl libdw; do
        make -C "$part" -j "$(nproc)"
    done && mkdir "$prefix/include/elfutils" && cp libelf/libelf.a libdw/libdw.a "$prefix/lib" &&
    cp libelf/{libelf,gelf}.h libdw/dwarf.h "$prefix/include" &&
    cp libdw/libdw.h libdwfl/libdwfl.h libdwelf/libdwelf.h "$prefix/include/elfutils")

# Only the demangler, whose licence allows linking it into any program.
library iberty -DHAVE_{STDLIB,STRING,LIMITS,ALLOCA}_H -I"$(echo "$PWD"/libiberty-*/include)" \
    "$PWD"/libiberty-*/libiberty/cp-demangle.c
mkdir "$prefix/include/libiberty"
cp libiberty-*/include/{demangle,libiberty,ansidecl}.h "$prefix/include/libiberty"

(cd otf2-*/ && ./configure --prefix="$prefix" --disable-shared --with-pic --without-sionlib \
    CC="$CC" CFLAGS="$CFLAGS" PYTHON=: && make -C build-backend -j "$(nproc)" libotf2.la &&
    cp build-backend/.libs/libotf2.a "$prefix/lib" && cp -r include/otf2 "$prefix/include")

while read -r name libraries; do
    printf 'Name: %s\nDescription:\nVersion: 3.0\nLibs: -L%s %s\nCflags: -I%s -I%s\n' "$name" \
        "$prefix/lib" "$libraries" "$prefix/include" "$prefix/include/json-c" \
        >"$prefix/lib/pkgconfig/$name.pc"
done <<'LIST'
otf2 -lotf2
libdeflate -ldeflate
libarchive -larchive -llzma -lzstd -lbz2 -lz
libpng -lpng -lz
zlib -lz
json-c -ljson-c
sqlite3 -lsqlite3
libisal -lisal
libdw -ldw -lelf -lz
libelf -lelf -lz
libxxhash -lxxhash
libutf8proc -lutf8proc
LIST

cp otf2-*/COPYING "$prefix/licenses/otf2"
for source in civetweb libisal libarchive libdeflate utf8proc sqlite3 elfutils libiberty xz-utils \
    libzstd; do
    cp "$source"-*/debian/copyright "$prefix/licenses/$source"
done
# elfutils is under the LGPL, which builds on the GPL and asks that its source goes with the binaries.
cp elfutils-*/COPYING-LGPLV3 "$prefix/licenses/elfutils-lgpl"
cp elfutils-*/COPYING "$prefix/licenses/elfutils-gpl"
tar cf "$prefix/elfutils-source.tar" --owner=0 --group=0 elfutils_*
for record in "$top"/conda/conda-meta/{json-c,libpng,zlib,bzip2,xxhash}-*.json; do
    cat "$(jq -r .extracted_package_dir "$record")"/info/licenses/* \
        >"$prefix/licenses/$(jq -r .name "$record")"
done
touch "$prefix/done"
