#include "jobs/options.h"

#include "analysis/fleet/options.h"
#include "base/array.h"
#include "base/file.h"
#include "formats/pv3d/convert.h"
#include "record/options.h"
#include <string.h>
#include <unistd.h>

enum {
    SCOPED = RKS_JOB_REPORT | RKS_JOB_DIFF | RKS_JOB_EXPORT,
    READING = SCOPED | RKS_JOB_CONVERT | RKS_JOB_VIEW,
    WORKING = READING | RKS_JOB_INFO | RKS_JOB_FLEET_ADD,
};

static const rks_option common_options[] = {
    {"check", NULL, "read and verify every byte", RKS_JOB_INFO},
    {"begin", "TIME", "leave out what is before this time, such as 2.5s", SCOPED},
    {"end", "TIME", "leave out what is after this time", SCOPED},
    {"ranks", "LIST", "only these ranks, such as 0-15,32", SCOPED},
    {"width", "PIXELS", "of a png (default 1600); its text grows with it", RKS_JOB_EXPORT},
    {"height", "PIXELS", "of a png (default: to suit the ranks)", RKS_JOB_EXPORT},
    {"arguments", NULL, "let a site show the program's arguments", RKS_JOB_EXPORT},
    {"hide-paths", NULL, "let a site show no paths", RKS_JOB_EXPORT},
    {"sources", NULL, "let a site show the source lines of its findings", RKS_JOB_EXPORT},
    {"align-clocks", NULL, "align the ranks' clocks always, also in a copy of the trace", READING},
    {"raw-clocks", NULL, "leave the ranks' clocks as they are, even if they disagree", READING},
    {"fail-over", "PERCENT", "exit with 4 if the last run is slower by more than this",
     RKS_JOB_DIFF},
    {"weak", NULL, "the runs' work grows with their threads: rate it as weak scaling",
     RKS_JOB_DIFF},
    {"compare", NULL, "show two runs as before and after, with their diff", RKS_JOB_VIEW},
    {"port", "N", "the port to listen on; a free one by default", RKS_JOB_VIEW},
    {"bind", "ADDRESS", "listen on this address, not only on this machine; for Open OnDemand",
     RKS_JOB_VIEW},
    {"allow-host", "NAME", "also answer to this host name, such as a JupyterHub proxy's",
     RKS_JOB_VIEW},
    {"embed", NULL, "let a page that knows the URL, such as a notebook, show the viewer in a frame",
     RKS_JOB_VIEW},
    {"cache-size", "SIZE", "the most that converted files may take up (default 20G)", RKS_JOB_VIEW},
    {"workers", "N", "threads (default: the cores that you may use, at most 16)", WORKING},
    {"memory", "SIZE", "the most memory to use, such as 512M (default 1G)", WORKING},
    {"tmp", "FOLDER", "where to put what does not fit in memory", WORKING},
    {0},
};

/* The table at `index`, or NULL after the last. */
static const rks_option *table_at(size_t index)
{
    static const rks_option none[] = {{0}};
    static const rks_option *const general[] = {rks_convert_options, common_options,
                                                rks_record_options, rks_fleet_options};
    for (const rks_kind *const *kind = rks_kinds; *kind; kind++)
        if (index-- == 0) return (*kind)->options ? (*kind)->options : none;
    return index < RKS_COUNT(general) ? general[index] : NULL;
}

static const rks_option *find_in(const rks_option *table, const char *name)
{
    for (; table && table->name; table++)
        if (strcmp(table->name, name) == 0) return table;
    return NULL;
}

const rks_option *rks_option_at(rks_job job, size_t index)
{
    const rks_option *option;
    for (size_t t = 0; (option = table_at(t)); t++)
        for (; option->name; option++)
            if ((option->jobs & job) && index-- == 0) return option;
    return NULL;
}

rks_status rks_context_set(rks_context *ctx, const char *name, const char *value, rks_error *err)
{
    const rks_option *option = NULL;
    for (size_t t = 0; !option && table_at(t); t++)
        option = find_in(table_at(t), name);
    if (!option) return rks_fail(err, RKS_ERR_USAGE, "unknown option --%s", name);
    if (option->value && !value)
        return rks_fail(err, RKS_ERR_USAGE, "--%s needs %s", name, option->value);
    if (!option->value && value) return rks_fail(err, RKS_ERR_USAGE, "--%s takes no value", name);
    return rks_context_store(ctx, name, value, err);
}

rks_status rks_options_check(const rks_context *ctx, rks_job job, const rks_kind *const *kinds,
                             size_t count, rks_error *err)
{
    for (const rks_kind *const *owner = rks_kinds; *owner; owner++) {
        for (const rks_option *option = (*owner)->options; option && option->name; option++) {
            bool fine = !(option->jobs & job) || !rks_setting(ctx, option->name);
            for (size_t i = 0; i < count && !fine; i++)
                fine = rks_kind_has_option(kinds[i], option->name);
            if (!fine)
                return rks_fail(err, RKS_ERR_USAGE, "--%s is for %s, and the input is %s",
                                option->name, (*owner)->noun, kinds[0]->noun);
        }
    }
    return rks_options_check_tmp(ctx, err);
}

bool rks_kind_has_option(const rks_kind *kind, const char *name)
{
    return find_in(kind->options, name) != NULL;
}

rks_status rks_options_check_tmp(const rks_context *ctx, rks_error *err)
{
    if (rks_setting(ctx, "align-clocks") && rks_setting(ctx, "raw-clocks"))
        return rks_fail(err, RKS_ERR_USAGE, "give either --align-clocks or --raw-clocks");
    const char *tmp = rks_setting(ctx, "tmp");
    if (tmp && (!rks_is_folder(tmp) || access(tmp, W_OK) != 0))
        return rks_fail(err, RKS_ERR_IO, "--tmp %s: give a folder that you may write to", tmp);
    return RKS_OK;
}
