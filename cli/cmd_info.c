#include "cli.h"

static int run(cli_session *session, int argc, char **argv)
{
    cli_forms forms = {0};
    const cli_flag flags[] = {{"json", 0, NULL, "print JSON instead of text", &forms.json}, {0}};
    const cli_syntax syntax = {
        "info",  "INPUT...",   "Says what a trace, log, PerfMon file or PV3D file holds.",
        flags,   RKS_JOB_INFO, 1,
        SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    rks_report *report;
    rks_status status =
        rks_info_run(session->ctx, session->args, session->arg_count, &report, &session->err);
    return cli_finish_report(session, status, report, &forms);
}

const cli_command cli_info = {"info", 50, "say what a file holds, or check every byte", run};
