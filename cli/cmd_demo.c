#include "cli.h"

static int run(cli_session *session, int argc, char **argv)
{
    const cli_syntax syntax = {
        "demo",
        "FOLDER",
        "Writes the OTF2 trace of a simulated stencil run, in which one late rank starts an idle "
        "wave. Try 'view' and 'report' on it.",
        NULL,
        RKS_JOB_DEMO,
        1,
        1};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    return cli_finish(session, rks_demo(session->ctx, session->args[0], &session->err));
}

const cli_command cli_demo = {"demo", 100, "write a simulated trace to try things on", run};
