/* Finds the command and runs it, with signals turned into a clean stop. */
#include "terminal.h"

#include "suggest.h"
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CLI_COMMAND(name) extern const cli_command cli_##name;
#include "commands.inc"
#undef CLI_COMMAND

static rks_context *running;
static atomic_int stopped_by;

static void stop(int signal_number)
{
    stopped_by = signal_number;
    rks_context_cancel(running); /* NOLINT(bugprone-signal-handler): it sets one atomic flag */
}

static void catch_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        /* A second signal ends the process at once. One that nohup ignores stays ignored. */
        struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESETHAND | SA_RESTART};
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
    /* A file size limit then fails the write, which is reported and cleaned up. */
    signal(SIGXFSZ, SIG_IGN);
}

static void mask_broken_pipe(int how)
{
    sigset_t broken;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(how, &broken, NULL);
}

void cli_hold_broken_pipe(void)
{
    mask_broken_pipe(SIG_BLOCK);
}

void cli_release_broken_pipe(rks_status status)
{
    mask_broken_pipe(SIG_UNBLOCK);
    /* The signal is lost if it was for a thread that has ended. */
    struct pollfd output = {STDOUT_FILENO};
    if (status == RKS_ERR_IO && poll(&output, 1, 0) > 0 && output.revents & POLLERR) raise(SIGPIPE);
}

void cli_wait_for_stop(void)
{
    /* Another thread may be the one that takes the signal, so pause() would not do. */
    while (!stopped_by)
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

static void list_commands(const cli_session *session, const cli_command *const *commands,
                          FILE *stream)
{
    const char *program = cli_program(session);
    const char *parent = session->command;
    const char *space = *parent ? " " : "";
    fprintf(stream, "Usage: %s %s%sCOMMAND [OPTION]... [ARGUMENT]...\n\n", program, parent, space);
    if (!*parent)
        fputs("Tells you why your parallel job is slow. It records jobs, and reads OTF2\n"
              "and PyTorch traces, Darshan logs and PerfMon files.\n\n",
              stream);
    fputs("Commands:\n", stream);
    for (; *commands; commands++)
        if (!session->under_mpi || (*commands)->shared)
            fprintf(stream, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
    fprintf(stream, "\n'%s %s%sCOMMAND --help' says more.\n", program, parent, space);
    if (!*parent) fprintf(stream, "'%s --version' prints the version.\n", program);
}

static int refuse_command(cli_session *session, const cli_command *const *commands,
                          const char *typed)
{
    if (*typed == '-') return cli_misuse(session, "name a command before %s", typed);
    cli_suggestion meant = {typed};
    for (; *commands; commands++)
        cli_consider(&meant, (*commands)->name);
    if (meant.name)
        return cli_misuse(session, "unknown command '%s'; did you mean '%s'?", typed, meant.name);
    if (!*session->command && access(typed, F_OK) == 0)
        return cli_misuse(session, "%s: put a command before it, such as 'report' or 'view'",
                          typed);
    return cli_misuse(session, "unknown command '%s'", typed);
}

int cli_dispatch(cli_session *session, const char *parent, const cli_command *const *commands,
                 int argc, char **argv)
{
    static char help[] = "--help";
    session->command = parent;
    bool asks =
        argc > 1 && (!strcmp(argv[1], help) || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"));
    if (asks && argc > 2 && argv[2][0] != '-') {
        argv[1] = argv[2];
        argv[2] = help;
    } else if (asks || argc < 2) {
        if (!session->follower) list_commands(session, commands, argc < 2 ? stderr : stdout);
        return argc < 2 ? CLI_USAGE : cli_finish(session, RKS_OK);
    }
    const cli_command *const *found = commands;
    while (*found && strcmp((*found)->name, argv[1]) != 0)
        found++;
    const cli_command *command = *found;
    if (!command) return refuse_command(session, commands, argv[1]);
    if (session->under_mpi && !command->shared)
        return cli_misuse(session, "%s runs in one process; use plain rankscope", argv[1]);
    if (!command->owns_signals && !*parent) catch_signals();
    return command->run(session, argc - 1, argv + 1);
}

static int by_order(const void *a, const void *b)
{
    return (*(const cli_command *const *)a)->order - (*(const cli_command *const *)b)->order;
}

int cli_main(int argc, char **argv, const rks_transport *transport)
{
    const cli_command *commands[] = {
#define CLI_COMMAND(name) &cli_##name,
#include "commands.inc"
        NULL};
    qsort(commands, sizeof commands / sizeof *commands - 1, sizeof *commands, by_order);

    cli_session session = {.command = "",
                           .under_mpi = transport != NULL,
                           .follower = transport && transport->rank > 0};
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        if (!session.follower) printf("rankscope %s\n", rks_version());
        return CLI_DONE;
    }
    rks_status status = rks_context_open(&session.ctx, &session.err);
    if (status != RKS_OK) return cli_finish(&session, status);
    running = session.ctx;
    rks_context_join(session.ctx, transport);
    cli_listen(&session);

    int code = cli_dispatch(&session, "", commands, argc, argv);
    /* Dying of the signal lets a calling script stop too. */
    if (stopped_by && code == CLI_FAILED) raise(stopped_by);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    running = NULL;
    rks_context_close(session.ctx);
    return code;
}
