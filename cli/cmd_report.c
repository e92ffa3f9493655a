#include "cli.h"

static int run(cli_session *session, int argc, char **argv)
{
    cli_forms forms = {0};
    const cli_flag flags[] = {CLI_FORM_FLAGS(forms), {0}};
    const cli_syntax syntax = {
        "report",
        "[INPUT]...",
        "Says what cost the time in one run, and what to do about it. INPUT is a recording, an "
        "OTF2 or PyTorch trace, a PV3D file, the Darshan logs of one job or its PerfMon files. "
        "Without one, it is the newest recording or Darshan log in this folder.",
        flags,
        RKS_JOB_REPORT,
        0,
        SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    rks_report *report;
    rks_status status =
        rks_explain(session->ctx, session->args, session->arg_count, &report, &session->err);
    return cli_finish_report(session, status, report, &forms);
}

const cli_command cli_report = {"report", 20, "say what cost the time, and what to do", run,
                                .shared = true};
