#include "jobs/kinds.h"

#include "darshan/info.h"
#include "darshan/log.h"

static bool matches(const rks_probe *probe)
{
    return !probe->is_folder && rks_darshan_matches(probe->head, probe->head_size);
}

const rks_kind rks_darshan_kind = {
    .name = "darshan",
    .noun = "a Darshan log",
    .matches = matches,
    .info = rks_darshan_info,
};
