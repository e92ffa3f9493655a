#!/usr/bin/env bash
# labels: once
# HDF5's counters, from C and h5py, serial and parallel. With LIBDARSHAN set to a Darshan runtime
# that was built for Open MPI and its HDF5, they are also compared with that one's.
source "$(dirname "$0")/lib.sh"
pkg-config --exists hdf5-serial hdf5-openmpi || skip "HDF5 is not installed"

# build COMPILER PACKAGE FLAG...
build() {
    # shellcheck disable=SC2046
    "$1" "${@:3}" "$SOURCE/tests/record/programs/hdf5_io.c" $(pkg-config --cflags --libs "$2")
}

check_own() {
    counters "$1" H5F OPENS=2 FLUSHES=2 USE_MPIIO=0
    counters "$1:/grid" H5D OPENS=2 WRITES=11 READS=2 FLUSHES=1 BYTES_WRITTEN=7000 BYTES_READ=12800 \
        RW_SWITCHES=1 REGULAR_HYPERSLAB_SELECTS=9 IRREGULAR_HYPERSLAB_SELECTS=1 POINT_SELECTS=1 \
        DATASPACE_NDIMS=2 DATASPACE_NPOINTS=800 DATATYPE_SIZE=8 CHUNK_SIZE_D1=50 CHUNK_SIZE_D2=2 \
        ACCESS1_ACCESS=800 ACCESS1_COUNT=8 ACCESS1_LENGTH_D4=100 ACCESS1_LENGTH_D5=1 \
        ACCESS3_ACCESS=480 ACCESS3_LENGTH_D4=15 ACCESS3_STRIDE_D4=10 ACCESS3_STRIDE_D5=2 USE_DEPRECATED=0
    counters "$1:/step/flat" H5D WRITES=1 BYTES_WRITTEN=3200 CHUNK_SIZE_D1=0 USE_DEPRECATED=1
    counters "$1:/(step|absent)" H5D OPENS=absent
}

build cc hdf5-serial -o serial
record -- ./serial
lacks stderr HDF5-DIAG
lacks stderr warning
check_own own0.h5
record --exclude '*.h5' -- ./serial
lacks parsed own0

build mpicc.openmpi hdf5-openmpi -o parallel
record -- mpirun.openmpi -n 2 ./parallel
lacks stderr HDF5-DIAG
RANK=1 check_own own1.h5
RANK=-1 counters shared.h5 H5F OPENS=2 USE_MPIIO=1
RANK=-1 counters shared.h5:/independent H5D WRITES=2 BYTES_WRITTEN=1600 USE_MPIIO_COLLECTIVE=0
RANK=-1 counters shared.h5:/collective H5D ACCESS1_COUNT=2 USE_MPIIO_COLLECTIVE=1

# Darshan puts no slash between a group and its dataset. Times, and what is chosen by time, differ.
comparable() {
    awk -F '\t' '/^H5[FD]/ && $4 !~ /_F_|TIME_SIZE|(FASTEST|SLOWEST)_RANK$/ {
        sub("/step/", "/step", $6); print $2, $4, $5, $6 }' parsed | sort
}
if [ -n "${LIBDARSHAN:-}" ]; then
    comparable >ours
    mpirun.openmpi -n 2 env LD_PRELOAD="$LIBDARSHAN" DARSHAN_LOGFILE=peer.darshan ./parallel
    parse peer.darshan
    comparable | diff ours -
fi

# Loaded privately and late, beside another HDF5. A forked worker reads what its parent opened.
/usr/bin/python3 -c 'import h5py' 2>/dev/null || skip "h5py is not installed"
build cc hdf5-serial -shared -fPIC -o serial.so
cp -L "$(pkg-config --libs-only-L hdf5-serial | sed 's/^-L//; s/ .*//')/libhdf5.so" original
soname=$(objdump -p original | awk '$1 == "SONAME" { print $2 }')
sed "s/$soname/x${soname#?}/" original >"x${soname#?}"
sed -i "s/$soname/x${soname#?}/" serial.so
LD_LIBRARY_PATH=$PWD record -- /usr/bin/python3 -c '
import ctypes, h5py, os
with h5py.File("python.h5", "w") as file:
    data = file.create_dataset("group/data", (4, 6), "f4", chunks=(4, 2))
    ctypes.CDLL("./serial.so").main()
    for column in range(6):
        data[:, column] = 1
with h5py.File("python.h5") as file:
    data = file["group/data"]
    if os.fork() == 0:
        os._exit(int(data[1].sum() != 6))
    assert os.wait()[1] == 0'
check_own own0.h5
counters python.h5:/group/data H5D OPENS=2 WRITES=6 BYTES_WRITTEN=96 READS=1 BYTES_READ=24 CHUNK_SIZE_D1=2 CHUNK_SIZE_D2=4
