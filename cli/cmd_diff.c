#include "cli.h"

static int run(cli_session *session, int argc, char **argv)
{
    cli_forms forms = {0};
    const cli_flag flags[] = {CLI_FORM_FLAGS(forms), {0}};
    const cli_syntax syntax = {
        "diff",
        "BEFORE AFTER...",
        "Says what changed between two runs, biggest changes first. Traces of a series of rank "
        "counts give the POP scaling table.",
        flags,
        RKS_JOB_DIFF,
        2,
        SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    rks_report *report;
    rks_status status =
        rks_diff(session->ctx, session->args, session->arg_count, &report, &session->err);
    return cli_finish_report(session, status, report, &forms);
}

const cli_command cli_diff = {"diff", 30, "say what changed between two runs", run};
