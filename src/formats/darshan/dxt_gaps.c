#include "formats/darshan/dxt_gaps.h"

#include "base/text.h"
#include "formats/darshan/counters.h"
#include "trace/define.h"
#include <string.h>

typedef struct counted {
    double reads;
    double writes;
    double collective;
} counted;

/* A counter that was not recorded is negative. */
static double calls(const rks_darshan_record *record, size_t counter)
{
    return (double)RKS_MAX(record->ints[counter], 0);
}

static rks_status count_posix(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    (void)err;
    counted *sum = user;
    sum->reads += calls(record, RKS_POSIX_READS);
    sum->writes += calls(record, RKS_POSIX_WRITES);
    return RKS_OK;
}

static rks_status count_mpiio(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    (void)err;
    counted *sum = user;
    double reads = calls(record, RKS_MPIIO_COLL_READS) + calls(record, RKS_MPIIO_SPLIT_READS);
    double writes = calls(record, RKS_MPIIO_COLL_WRITES) + calls(record, RKS_MPIIO_SPLIT_WRITES);
    sum->collective += reads + writes;
    sum->reads += reads + calls(record, RKS_MPIIO_INDEP_READS) + calls(record, RKS_MPIIO_NB_READS);
    sum->writes +=
        writes + calls(record, RKS_MPIIO_INDEP_WRITES) + calls(record, RKS_MPIIO_NB_WRITES);
    return RKS_OK;
}

static const struct layer {
    const char *name;
    rks_darshan_module counters;
    rks_darshan_module trace;
    rks_darshan_visit_fn *count;
} layers[RKS_DXT_LAYERS] = {
    [RKS_DXT_MPIIO] = {"MPI-IO", RKS_DARSHAN_MPIIO, RKS_DARSHAN_DXT_MPIIO, count_mpiio},
    [RKS_DXT_POSIX] = {"POSIX", RKS_DARSHAN_POSIX, RKS_DARSHAN_DXT_POSIX, count_posix},
};

typedef struct sentences {
    char text[1024];
} sentences;

static void note_shortage(sentences *out, const char *layer, const char *what, uint64_t traced,
                          double made)
{
    if ((double)traced >= made) return;
    size_t used = strlen(out->text);
    snprintf(out->text + used, sizeof out->text - used, " The log traces %s of %s %s %s.",
             rks_count((double)traced).text, rks_count(made).text, layer, what);
}

rks_status rks_dxt_note_gaps(rks_darshan *log, const rks_dxt_traced *traced, rks_defs *defs,
                             rks_error *err)
{
    sentences missing = {""};
    bool is_cut = false;
    counted sums[RKS_DXT_LAYERS] = {0};
    for (size_t i = 0; i < RKS_DXT_LAYERS; i++) {
        const struct layer *layer = &layers[i];
        if (log->regions[layer->counters].readable)
            RKS_TRY(rks_darshan_each(log, layer->counters, layer->count, &sums[i], err));
        note_shortage(&missing, layer->name, "reads", traced->reads[i], sums[i].reads);
        note_shortage(&missing, layer->name, "writes", traced->writes[i], sums[i].writes);
        is_cut |= log->regions[layer->trace].incomplete;
    }
    size_t used = strlen(missing.text);
    if (is_cut)
        snprintf(missing.text + used, sizeof missing.text - used,
                 " The recorder ran out of room, so later requests are missing.");
    if (*missing.text) rks_define_property(defs, "RANKSCOPE::MISSING", missing.text + 1);

    const counted *mpiio = &sums[RKS_DXT_MPIIO];
    bool counts_all = log->regions[RKS_DARSHAN_MPIIO].readable
                          ? !log->regions[RKS_DARSHAN_MPIIO].incomplete
                          : traced->reads[RKS_DXT_MPIIO] + traced->writes[RKS_DXT_MPIIO] == 0;
    if (mpiio->collective > 0 || counts_all)
        rks_define_property(defs, "RANKSCOPE::COLLECTIVE_IO", mpiio->collective > 0 ? "yes" : "no");
    return RKS_OK;
}
