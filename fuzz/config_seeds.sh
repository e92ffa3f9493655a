#!/usr/bin/env bash
# Writes configuration files into the given folder.
mkdir -p "$1"
printf '%s\n' '# names' 'NAME_EXCLUDE ^/(tmp|scratch)/,\.so[.0-9]*$ POSIX,STDIO' 'NAME_INCLUDE run_[[:digit:]]{1,2}\> *' >"$1/names"
printf '%s\r\n' 'MOD_ENABLE DXT_POSIX' 'MOD_DISABLE *' 'APP_EXCLUDE ^ls,app$' 'RANK_EXCLUDE 0,2:' 'RANK_INCLUDE :3' \
    'JOBID PBS_JOBID' 'LOGPATH /logs' 'DISABLE_SHARED_REDUCTION' >"$1/settings"
