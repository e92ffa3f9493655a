/* From a job's result to what the user sees and the exit code. */
#include "terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

int cli_misuse(cli_session *session, const char *format, ...)
{
    if (session->follower) return CLI_USAGE;
    char message[sizeof session->err.message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    cli_say("error", message);
    fprintf(stderr, "See '%s %s%s--help'.\n", cli_program(session), session->command,
            *session->command ? " " : "");
    return CLI_USAGE;
}

int cli_finish(cli_session *session, rks_status status)
{
    cli_clear_progress();
    if (status == RKS_ERR_USAGE) return cli_misuse(session, "%s", session->err.message);
    if (status != RKS_OK) {
        if (status != RKS_ERR_PEER) cli_say("error", session->err.message);
        return CLI_FAILED;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "rankscope: error: standard output: cannot write: %s\n", strerror(errno));
        return CLI_FAILED;
    }
    return rks_context_damaged(session->ctx) ? CLI_DAMAGED : CLI_DONE;
}

static rks_status show(cli_session *session, const rks_report *report, const cli_forms *forms)
{
    cli_clear_progress();
    if (forms->html) {
        rks_status status = rks_report_save(report, RKS_REPORT_HTML, forms->html, &session->err);
        if (status != RKS_OK || strcmp(forms->html, "-") == 0) return status;
    }
    if (forms->json) return rks_report_print(report, RKS_REPORT_JSON, stdout, &session->err);
    if (session->quiet) return RKS_OK;
    /* Open MPI gives each process a terminal, wherever its own output goes. */
    bool colour = cli_uses_colour(stdout) && !session->under_mpi;
    return rks_report_print(report, colour ? RKS_REPORT_COLOUR : RKS_REPORT_TEXT, stdout,
                            &session->err);
}

int cli_finish_report(cli_session *session, rks_status status, rks_report *report,
                      const cli_forms *forms)
{
    if (status == RKS_OK && !session->follower) status = show(session, report, forms);
    bool tripped = status == RKS_OK && rks_report_gate_tripped(report);
    rks_report_close(report);
    int code = cli_finish(session, status);
    return tripped && code != CLI_FAILED ? CLI_GATE : code;
}
