#include "cli.h"

static int run(cli_session *session, int argc, char **argv)
{
    const char *format = NULL;
    const char *output = NULL;
    const cli_flag flags[] = {
        {"to", 0, "FORMAT", "png, site, perfetto, callgrind, csv or otf2", &format},
        {"output", 'o', "PATH", "the file or folder to write", &output},
        {0},
    };
    const cli_syntax syntax = {"export",
                               "INPUT... --to FORMAT -o PATH",
                               "Writes a picture, a static web site, or a file for another tool.",
                               flags,
                               RKS_JOB_EXPORT,
                               1,
                               SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    if (!format || !output) return cli_misuse(session, "export needs --to FORMAT and -o PATH");
    cli_hold_broken_pipe();
    rks_status status = rks_export_run(session->ctx, session->args, session->arg_count, format,
                                       output, &session->err);
    cli_release_broken_pipe(status);
    return cli_finish(session, status);
}

const cli_command cli_export = {"export", 60, "write a picture, a site or another tool's format",
                                run};
