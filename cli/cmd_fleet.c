#include "cli.h"

#include <malloc.h>
#include <rankscope/fleet.h>

static int add(cli_session *session, int argc, char **argv)
{
    cli_forms forms = {0};
    const cli_flag flags[] = {{"json", 0, NULL, "print JSON instead of text", &forms.json}, {0}};
    const cli_syntax syntax = {
        "fleet add",
        "STORE [PATH]...",
        "Reads Darshan logs into STORE, an SQLite file that is created if it is missing. A PATH is "
        "a log, or a folder that is searched for *.darshan at any depth. Logs that the store "
        "knows are skipped, so the same command can run every night.",
        flags,
        RKS_JOB_FLEET_ADD,
        1,
        SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    /* Left alone, glibc learns to keep ever larger freed blocks, beyond what --memory allows. */
    mallopt(M_MMAP_THRESHOLD, 512 << 10);
    rks_report *summary;
    rks_status status = rks_fleet_add(session->ctx, session->args[0], session->args + 1,
                                      session->arg_count - 1, &summary, &session->err);
    return cli_finish_report(session, status, summary, &forms);
}

static int report(cli_session *session, int argc, char **argv)
{
    cli_forms forms = {0};
    const char *table = NULL;
    const cli_flag flags[] = {CLI_FORM_FLAGS(forms),
                              {"csv", 0, "TABLE",
                               "print CSV: jobs, findings, users, programs, file_systems, "
                               "job_stats, file_stats or problems",
                               &table},
                              {0}};
    const cli_syntax syntax = {
        "fleet report",
        "STORE",
        "Says how common each finding is among the logs in STORE, and which users, programs and "
        "jobs lose most time to I/O.",
        flags,
        RKS_JOB_FLEET_REPORT,
        1,
        1};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    const char *store = session->args[0];
    if (table && (forms.json || forms.html))
        return cli_misuse(session, "give --csv without --json and --html");
    if (table)
        return cli_finish(session,
                          rks_fleet_print_csv(session->ctx, store, table, stdout, &session->err));
    rks_report *result;
    rks_status status = rks_fleet_report(session->ctx, store, &result, &session->err);
    return cli_finish_report(session, status, result, &forms);
}

static int run(cli_session *session, int argc, char **argv)
{
    static const cli_command adding = {"add", 1, "read logs into a store", add, .shared = true};
    static const cli_command reporting = {"report", 2, "say who loses most time, and to what",
                                          report};
    static const cli_command *const commands[] = {&adding, &reporting, NULL};
    return cli_dispatch(session, "fleet", commands, argc, argv);
}

const cli_command cli_fleet = {"fleet", 80, "find the bad I/O among many Darshan logs", run,
                               .shared = true};
