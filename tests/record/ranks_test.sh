#!/usr/bin/env bash
# labels: once
# No rank is lost, whatever the launcher tells. Darshan's configuration is honoured.
source "$(dirname "$0")/lib.sh"

# as_rank RANK OUTPUT VARIABLE=VALUE...: an @ in a value stands for the rank.
as_rank() {
    local rank=$1 output=$2
    shift 2
    env "${@//@/$rank}" "$RANKSCOPE" record -q -o "$output" -- dd if=/dev/zero of="file$rank" count=$((rank + 1)) status=none
}

check_ranks() {
    parse log.darshan
    contains parsed "# nprocs: 3"
    lacks parsed incomplete
    for rank in 0 1 2; do
        RANK=$rank counters "file$rank" POSIX WRITES=$((rank + 1))
        row_has "rank:$rank" "written == 512 * ($rank + 1)"
    done
    equal "$(stat -c %a log.darshan)$(find . -name '*.joining')" 600
    nothing_left
}

# The first word is the job's id. Each launch replaces the log of the one before.
while read -r id variables; do
    # shellcheck disable=SC2086
    for rank in 2 0 1; do as_rank $rank log.darshan $variables; done
    check_ranks
    contains parsed "# jobid: $id"
done <<'LAUNCHES'
12 PBS_JOBID=12.server PALS_RANKID=@ PALS_APID=a PMIX_RANK=@
12 PBS_JOBID=12.server PALS_RANKID=@ PALS_APID=b
12 PBS_JOBID=12.server PALS_RANKID=@ PALS_APID=c PMI_SIZE=3
13 SLURM_JOB_ID=13 PMIX_RANK=@ PMIX_NAMESPACE=prte SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=1
14 SLURM_JOB_ID=14 PMIX_RANK=@ PMIX_NAMESPACE=slurm.pmix.14.0 SLURM_STEP_ID=0 SLURM_PROCID=@ SLURM_NTASKS=3
6731191091817518 FLUX_JOB_ID=ƒuZZybuNNy FLUX_TASK_RANK=@ FLUX_JOB_SIZE=3
59 FLUX_JOB_ID=f22 FLUX_TASK_RANK=@ FLUX_JOB_SIZE=3
15 LSB_JOBID=15 JSM_NAMESPACE_RANK=@ JSM_NAMESPACE_SIZE=3
16 SLURM_JOB_ID=16 MV2_COMM_WORLD_RANK=@ MV2_COMM_WORLD_SIZE=3 MPIRUN_ID=7
17 SLURM_JOB_ID=17 RANK=@ WORLD_SIZE=3 TORCHELASTIC_RUN_ID=none SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=1
LAUNCHES

# Without a size: side by side into a folder, and with a rank missing.
mkdir logs
for rank in 0 1 2; do as_rank $rank logs PMIX_RANK=@ PMIX_NAMESPACE=side-by-side & done
wait
mv logs/*.darshan log.darshan
check_ranks
for rank in 0 2; do as_rank $rank log.darshan PMIX_RANK=@ PMIX_NAMESPACE=gap; done
parse log.darshan
contains parsed "POSIX module is incomplete"
row_has job 'gaps == 8'

# A child without the launcher's variables stays with its rank.
for rank in 0 1; do
    PMIX_RANK=$rank PMIX_NAMESPACE=scrubbed expect 0 "$RANKSCOPE" record -o log.darshan -- env -u PMIX_RANK sh -c "echo >child$rank"
done
parse log.darshan
RANK=1 counters child1 POSIX WRITES=1

# A launcher that nobody knows. All three are running before any ends.
for rank in 0 1 2; do
    "$RANKSCOPE" record -q -o log.darshan -- sh -c "echo $rank >own$rank
        until [ -e own0 ] && [ -e own1 ] && [ -e own2 ]; do sleep 0.01; done" &
done
wait
parse log.darshan
contains parsed "# nprocs: 3"
counters 'own[012]' POSIX BYTES_WRITTEN=6
expect 0 env RANK=1 "$RANKSCOPE" record -o log.darshan -- sh -c 'echo >later'
parse log.darshan
contains parsed "# nprocs: 1"
counters 'own[012]' POSIX OPENS=absent

names() {
    awk -F '\t' '$4 == "POSIX_OPENS" && $5 > 0 && $6 !~ /std(out|err)$/ { sub(".*/", "", $6); print $6 }' parsed | sort | xargs
}
mkdir sub
copy=(sh -c 'cd sub; echo >plain; dd if=plain of=secret7 status=none; echo >secret-ok; dd if=plain of=/dev/null status=none')
printf '\xef\xbb\xbf# comment\r\n\r\nMOD_ENABLE DXT_POSIX\r\nMODMEM 8\rNAME_EXCLUDE secret[0-9-],\\.tmp$ *\n' >config
printf '%s\n' 'NAME_INCLUDE -ok$,^/dev/null POSIX' 'NAME_EXCLUDE plain DXT_POSIX' 'NAME_EXCLUDE ( *' 'JOBID MINE' 'COLOUR red' >>config
MINE=5 DARSHAN_CONFIG_PATH=config record -- "${copy[@]}"
contains stderr "COLOUR: is no setting"
contains stderr "(: is no regular expression"
contains parsed "# jobid: 5"
equal "$(names) $(segments)" "null plain secret-ok 1"
expect 0 "$RANKSCOPE" darshan parse --json log.darshan
lacks stdout /secret7
DARSHAN_MOD_ENABLE=DXT_POSIX DARSHAN_APP_EXCLUDE='^d+$,^sh' DARSHAN_APP_INCLUDE=sh record -- "${copy[@]}"
equal "$(names) $(segments)" "plain secret-ok 2"
DARSHAN_CONFIG_PATH=config DARSHAN_MOD_DISABLE=POSIX,HEATMAP record -- "${copy[@]}"
equal "$(names) $(segments)" " 0"
for rank in 0 1 2; do as_rank $rank log.darshan PMI_RANK=@ PMI_SIZE=3 DARSHAN_RANK_EXCLUDE=1: DARSHAN_RANK_INCLUDE=2; done
parse log.darshan
equal "$(names)" "file0 file2"
lacks parsed incomplete
expect 0 env LD_PRELOAD="$LIBRARY" DARSHAN_LOGFILE=off.darshan DARSHAN_DISABLE= "$KNOWN" pattern
expect 0 env LD_PRELOAD="$LIBRARY" DARSHAN_LOGFILE=off.darshan DARSHAN_APP_EXCLUDE=known "$KNOWN" pattern
[ ! -e off.darshan ] || fail "a log was written although recording was turned off"
nothing_left
