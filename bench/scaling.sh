#!/usr/bin/env bash
# What each process of rankscope-mpi does as their number grows: bench/scaling.sh [TRACE_NAME]
# Time spent inside MPI is left out, so the figures also hold with more processes than cores.
source "$(dirname "$0")/lib.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1 RANKSCOPE_MPI_COSTS=1
export OMPI_MCA_orte_tmpdir_base=$SCRATCH # another mpirun could remove a common session folder
trace=$(generated_trace "${1:-g20m}")

echo "| Job | Processes | CPU s, all | CPU s, busiest | MiB, largest | MB sent, most |"
for job in "convert --plain -o out" "convert -o out" report; do
    for processes in 1 2 4 8; do
        # shellcheck disable=SC2086
        mpirun -n $processes "$BUILD/rankscope-mpi" $job "$trace" --workers 1 --memory 2G -q \
            2>costs.txt || { cat costs.txt >&2 && exit 1; }
        rm -f out.pv3dbin
        awk -v job="${job% -o out}" '
            $1 == "rankscope-mpi:" {
                count++; all += $4
                if ($4 > work) work = $4
                if ($7 > memory) memory = $7
                if ($10 > sent) sent = $10
            }
            END { printf "| `%s` | %d | %.2f | %.2f | %.0f | %.1f |\n",
                         job, count, all, work, memory / 1024, sent / 1e6 }' costs.txt
    done
done
