#include "cli.h"

#include <rankscope/record.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void print_for_shell(const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    fprintf(stderr, "%s%s", *path == '-' ? "./" : "", quote);
    for (const char *at = path; *at; at++) {
        if (*at == '\'') fputs("'\\'", stderr);
        fputc(*at, stderr);
    }
    fputs(quote, stderr);
}

static void announce(void *user, const char *path)
{
    const cli_session *session = user;
    if (session->quiet) return;
    fprintf(stderr, "rankscope: wrote %s\nrankscope: next, run: rankscope report ", path);
    print_for_shell(path);
    fputc('\n', stderr);
}

/* Ends as the command did, but leaves its core file alone. */
static int end_like(int wait_status, int own_code)
{
    if (WIFEXITED(wait_status)) {
        if (WEXITSTATUS(wait_status) != 0) return WEXITSTATUS(wait_status);
        return own_code == CLI_DAMAGED ? CLI_DONE : own_code;
    }
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}

static int run(cli_session *session, int argc, char **argv)
{
    const char *output = NULL;
    const char *recover = NULL;
    const char *finish = NULL;
    const cli_flag flags[] = {
        {"output", 'o', "PATH", "the log, or the folder of a trace; a new name here by default",
         &output},
        {"recover", 0, "DIR", "finish the killed recordings that belong in DIR", &recover},
        {"finish", 0, "DIR", NULL, &finish}, /* for the preloaded library */
        {0},
    };
    const cli_syntax syntax = {
        "record",
        "-- COMMAND...",
        "Runs a command and writes a Darshan log of its I/O, and that of every process it starts. "
        "With --trace it also records MPI, OpenMP and where the program's own time goes, and "
        "writes a folder. "
        "Put it before or after mpirun or srun. It ends with the command's own exit status. Then "
        "'rankscope report' says what cost the time.",
        flags,
        RKS_JOB_RECORD,
        0,
        SIZE_MAX,
        true};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    if ((recover != NULL) + (finish != NULL) + (session->arg_count > 0) != 1)
        return cli_misuse(session, "record needs either -- COMMAND... or --recover DIR");

    rks_context *ctx = session->ctx;
    rks_error *err = &session->err;
    if (finish) return cli_finish(session, rks_record_finish(ctx, finish, err));
    if (recover)
        return cli_finish(session,
                          rks_record_recover(ctx, recover, output, announce, session, err));

    int wait_status;
    char *const *command = argv + (argc - (int)session->arg_count);
    code =
        cli_finish(session, rks_record(ctx, command, output, &wait_status, announce, session, err));
    return wait_status == -1 ? code : end_like(wait_status, code);
}

const cli_command cli_record = {
    "record", 90, "run a command and record its I/O, or with --trace all that it does", run,
    .owns_signals = true};
