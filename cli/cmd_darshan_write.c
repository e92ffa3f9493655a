#include "cmd_darshan.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Leaves `*value` alone if `text` is NULL. False unless it is a decimal number up to `most`. */
static bool read_number(const char *text, uint64_t most, uint64_t *value)
{
    char *end = NULL;
    if (!text) return true;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 && *value <= most;
}

static int run_convert(cli_session *session, int argc, char **argv)
{
    static const cli_darshan_switch switches[] = {
        {"bzip2", RKS_DARSHAN_CONVERT_BZIP2, "compress with bzip2 instead of zlib"},
        {"obfuscate_jobid", RKS_DARSHAN_HIDE_JOBID, "replace the job id by a hash"},
        {"obfuscate_uid", RKS_DARSHAN_HIDE_UID, "replace the user id by a hash"},
        {"obfuscate_exe", RKS_DARSHAN_HIDE_EXE, "replace the command line by a hash"},
        {"obfuscate_names", RKS_DARSHAN_HIDE_NAMES,
         "replace each file name by its mount and a hash"},
        {"obfuscate",
         RKS_DARSHAN_HIDE_JOBID | RKS_DARSHAN_HIDE_UID | RKS_DARSHAN_HIDE_EXE |
             RKS_DARSHAN_HIDE_NAMES,
         "all four; record ids, mounts, metadata and host names stay readable"},
        {"reset-md", RKS_DARSHAN_RESET_METADATA, "clear the metadata"},
        {0},
    };
    uint64_t id = 0;
    rks_darshan_conversion conversion = {.ids = &id, .id_count = 1};
    const char *key = NULL;
    const char *file = NULL;
    const cli_flag flags[] = {
        {"key", 0, "N", "the seed of those hashes (default 0)", &key},
        {"annotate", 0, "TEXT", "add key=value metadata; tabs separate several",
         &conversion.annotation},
        {"file", 0, "ID", "keep only the records with this id", &file},
        {0},
    };
    const cli_syntax syntax = {
        "darshan convert",
        "IN OUT",
        "Rewrites a Darshan log in the newest format, as darshan-convert does.",
        flags,
        .least = 2,
        .most = 2};
    int code = cli_darshan_parse(session, syntax, switches, &conversion.flags, argc, argv);
    if (code != CLI_GO_ON) return code;

    uint64_t seed = 0;
    bool negative = key && *key == '-';
    if (!read_number(negative ? key + 1 : key, UINT32_MAX, &seed))
        return cli_misuse(session, "--key needs a whole number of up to 32 bits, not '%s'", key);
    if (!read_number(file, UINT64_MAX, &id))
        return cli_misuse(session,
                          "--file needs a record id, as in the third column of "
                          "'rankscope darshan parse', not '%s'",
                          file);
    conversion.key = (uint32_t)(negative ? 0 - seed : seed);
    if (file) conversion.flags |= RKS_DARSHAN_SELECT_IDS;
    return cli_finish(session, rks_darshan_convert(session->ctx, session->args[0], session->args[1],
                                                   &conversion, &session->err));
}

static int run_merge(cli_session *session, int argc, char **argv)
{
    static const cli_darshan_switch switches[] = {
        {"shared-redux", RKS_DARSHAN_REDUCE_SHARED,
         "one record for each file that every rank used"},
        {"renumber", RKS_DARSHAN_RENUMBER, "give each log its own rank, in the order given"},
        {"align-times", RKS_DARSHAN_ALIGN_TIMES,
         "count times from the earliest start, instead of each process's own"},
        {0},
    };
    const char *output = NULL;
    const char *end = NULL;
    const cli_flag flags[] = {
        {"output", 'o', "FILE", "the log to write", &output},
        {"job-end-time", 0, "SECONDS", "when the job ended, as a Unix time", &end},
        {0},
    };
    const cli_syntax syntax = {"darshan merge",
                               "--output FILE LOG...",
                               "Joins the per-process logs of one job, as darshan-merge does.",
                               flags,
                               .least = 1,
                               .most = SIZE_MAX};
    unsigned bits = 0;
    int code = cli_darshan_parse(session, syntax, switches, &bits, argc, argv);
    if (code != CLI_GO_ON) return code;

    uint64_t end_s = 0;
    if (!output) return cli_misuse(session, "darshan merge needs --output FILE");
    if (!read_number(end, INT64_MAX, &end_s))
        return cli_misuse(session, "--job-end-time needs whole seconds since 1970, not '%s'", end);
    return cli_finish(session, rks_darshan_merge(session->ctx, session->args, session->arg_count,
                                                 output, bits, (int64_t)end_s, &session->err));
}

const cli_command cli_darshan_convert = {"convert", 0, "upgrade, recompress or obfuscate a log",
                                         run_convert};
const cli_command cli_darshan_merge = {"merge", 0, "join the logs of one job", run_merge};
