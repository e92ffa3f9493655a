#!/usr/bin/env bash
# labels: once
# An install works after it was moved. packaging/release-check.sh covers the archives.
source "$(dirname "$0")/../support/lib.sh"

cmake --install "$BUILD" --prefix "$PWD/first" >/dev/null
mv first prefix
"$SOURCE/packaging/try-install.sh" program "$PWD/prefix"
"$SOURCE/packaging/try-install.sh" c "$PWD/prefix"

/usr/bin/python3 -m venv --system-site-packages --without-pip venv
mkdir checkout
cp -r "$SOURCE"/{pyproject.toml,setup.py,README.md,LICENSE,python} checkout
RANKSCOPE_PREFIX=$PWD/prefix venv/bin/python -m pip install -q --no-index --no-build-isolation ./checkout
"$SOURCE/packaging/try-install.sh" python "$PWD/venv/bin/python"
equal "$(venv/bin/rankscope --version)" "rankscope $(sed -n 's/^version = "\(.*\)"/\1/p' checkout/pyproject.toml)"

contains prefix/share/man/man1/rankscope.1 '.SS darshan parse'
contains prefix/share/man/man1/rankscope.1 '.B \-\-align\-clocks'

completions() {
    COMP_WORDS=("$RANKSCOPE" "$@")
    COMP_CWORD=$#
    _rankscope "$RANKSCOPE" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}
source prefix/share/bash-completion/completions/rankscope
equal "$(completions rep)" report
equal "$(completions darshan p)" parse
equal "$(completions convert trace --mem)" --memory
[[ $(completions record --dxt -- sqlite) == *sqlite3* ]] || fail "no command after --"
equal "$(completions export trace --to p)" "png perfetto"
