#!/usr/bin/env bash
# labels: once
# Calls and bytes of real programs agree with what the kernel was asked, in the same run.
source "$(dirname "$0")/lib.sh"

traced() {
    rm -f calls.*
    record -- strace -ff -y -s 0 -o calls "$@"
}

head -c 300000 /dev/urandom >input
traced dd if=input of=output bs=777
agrees_with_strace input
agrees_with_strace output
counters output POSIX WRITES=387 BYTES_WRITTEN=300000
cmp input output

mkdir -p tree/deep
(cd tree/deep && split -b 2500 ../../input)
traced tar cf tree.tar tree
agrees_with_strace 'tree/deep/x[a-z]+'
agrees_with_strace tree.tar
counters 'tree/deep/x[a-z]+' POSIX OPENS=120 BYTES_READ=300000
mkdir again
traced tar xf tree.tar -C again
agrees_with_strace 'again/tree/deep/x[a-z]+'
diff -r tree again/tree

cat >loader.py <<'END'
import glob, multiprocessing, subprocess, sys

def load(path):
    with open(path, "rb") as sample:
        return len(sample.read())

if __name__ == "__main__":
    with open("sizes", "w") as sizes:
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(2) as pool:
                print(sum(pool.map(load, glob.glob("tree/deep/*"))), file=sizes, flush=True)
        subprocess.run(["sh", "-c", "echo end"], stdout=sizes, check=True)
        print("and more", file=sizes)
END
traced /usr/bin/python3 loader.py
agrees_with_strace 'tree/deep/x[a-z]+'
agrees_with_strace sizes
counters 'tree/deep/x[a-z]+' POSIX OPENS=240 BYTES_READ=600000
counters sizes POSIX WRITES=4 BYTES_WRITTEN=27
