#include "cmd_darshan.h"

#define INCOMPLETE_SWITCH                                                                          \
    {                                                                                              \
        "show-incomplete", RKS_DARSHAN_PRINT_INCOMPLETE,                                           \
            "also print modules that lack some files, accesses or ranks"                           \
    }

static int run_parse(cli_session *session, int argc, char **argv)
{
    static const cli_darshan_switch switches[] = {
        {"base", RKS_DARSHAN_PRINT_BASE, "every counter of every record (the default)"},
        {"total", RKS_DARSHAN_PRINT_TOTAL, "each counter over all records"},
        {"file", RKS_DARSHAN_PRINT_FILE, "files by how they were used"},
        {"perf", RKS_DARSHAN_PRINT_PERF, "I/O time and throughput"},
        INCOMPLETE_SWITCH,
        {"all",
         RKS_DARSHAN_PRINT_BASE | RKS_DARSHAN_PRINT_TOTAL | RKS_DARSHAN_PRINT_FILE |
             RKS_DARSHAN_PRINT_PERF | RKS_DARSHAN_PRINT_INCOMPLETE,
         "all five of the above"},
        {"json", RKS_DARSHAN_PRINT_JSON, "print one JSON document"},
        {"csv", RKS_DARSHAN_PRINT_CSV, "print CSV, a row for each counter"},
        {0},
    };
    const cli_syntax syntax = {"darshan parse", "LOG",
                               "Prints the counters of a Darshan log as darshan-parser does.",
                               .least = 1, .most = 1};
    unsigned flags = 0;
    int code = cli_darshan_parse(session, syntax, switches, &flags, argc, argv);
    if (code != CLI_GO_ON) return code;
    return cli_finish(
        session, rks_darshan_print(session->ctx, session->args[0], flags, stdout, &session->err));
}

static int run_dxt(cli_session *session, int argc, char **argv)
{
    static const cli_darshan_switch switches[] = {
        INCOMPLETE_SWITCH,
        {"thread-ids", RKS_DARSHAN_PRINT_THREADS, "the later layout, with a thread column"},
        {"json", RKS_DARSHAN_PRINT_JSON, "print one JSON document"},
        {"csv", RKS_DARSHAN_PRINT_CSV, "print CSV, a row for each read or write"},
        {0},
    };
    const cli_syntax syntax = {
        "darshan dxt", "LOG",
        "Prints the traced reads and writes of a Darshan log as darshan-dxt-parser 3.5.0 does.",
        .least = 1, .most = 1};
    unsigned flags = 0;
    int code = cli_darshan_parse(session, syntax, switches, &flags, argc, argv);
    if (code != CLI_GO_ON) return code;
    return cli_finish(session, rks_darshan_print_dxt(session->ctx, session->args[0], flags, stdout,
                                                     &session->err));
}

static int run_diff(cli_session *session, int argc, char **argv)
{
    static const cli_darshan_switch none[] = {{0}};
    const cli_syntax syntax = {"darshan diff", "LOG1 LOG2",
                               "Prints the counters that differ between two logs as darshan-diff "
                               "does. To learn what got slower, use 'rankscope diff'.",
                               .least = 2, .most = 2};
    unsigned flags = 0;
    int code = cli_darshan_parse(session, syntax, none, &flags, argc, argv);
    if (code != CLI_GO_ON) return code;
    return cli_finish(session, rks_darshan_print_diff(session->ctx, session->args[0],
                                                      session->args[1], stdout, &session->err));
}

const cli_command cli_darshan_counters = {"parse", 0, "print a log's counters", run_parse};
const cli_command cli_darshan_dxt = {"dxt", 0, "print a log's traced reads and writes", run_dxt};
const cli_command cli_darshan_diff = {"diff", 0, "print the counters that differ", run_diff};
