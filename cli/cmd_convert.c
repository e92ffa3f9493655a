#include "cli.h"

static int run(cli_session *session, int argc, char **argv)
{
    const char *output = NULL;
    cli_forms forms = {0};
    const cli_flag flags[] = {
        {"output", 'o', "FILE", "where to write; beside the input by default", &output},
        {"json", 0, NULL, "print the summary as JSON", &forms.json},
        {0},
    };
    const cli_syntax syntax = {"convert",
                               "INPUT...",
                               "Writes a PV3D file from an OTF2 or PyTorch trace, a Darshan log or "
                               "a PerfMon file. 'view' opens such "
                               "a file at once, so a batch job can do the converting.",
                               flags,
                               RKS_JOB_CONVERT,
                               1,
                               SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    rks_report *summary;
    cli_hold_broken_pipe();
    rks_status status = rks_convert_run(session->ctx, session->args, session->arg_count, output,
                                        &summary, &session->err);
    cli_release_broken_pipe(status);
    return cli_finish_report(session, status, summary, &forms);
}

const cli_command cli_convert = {"convert", 40, "write a PV3D file", run, .shared = true};
