/* What the commands share. A file cli/cmd_NAME.c that defines `cli_NAME` is the command NAME. */
#ifndef RKS_CLI_H
#define RKS_CLI_H

#include <rankscope/jobs.h>
#include <rankscope/team.h>

enum {
    CLI_DONE = 0,
    CLI_FAILED = 1,
    CLI_USAGE = 2,
    CLI_DAMAGED = 3,
    CLI_GATE = 4,
    CLI_GO_ON = -1, /* from cli_parse(): not an exit code */
};

typedef struct cli_session {
    rks_context *ctx; /* with warnings and progress going to stderr */
    rks_error err;
    const char *const *args; /* what cli_parse() left: the arguments that are not flags */
    size_t arg_count;
    const char *command; /* for the hint at --help: "convert", "darshan parse" */
    bool quiet;
    bool under_mpi;
    bool follower; /* an MPI process other than the first, which prints no results */
} cli_session;

static inline const char *cli_program(const cli_session *session)
{
    return session->under_mpi ? "rankscope-mpi" : "rankscope";
}

typedef struct cli_command {
    const char *name;
    int order; /* in the list of commands */
    const char *summary;
    /* argv[0] is the command's name. Returns the exit code. */
    int (*run)(cli_session *session, int argc, char **argv);
    bool shared;       /* whether rankscope-mpi offers it */
    bool owns_signals; /* otherwise Ctrl-C cancels the context */
} cli_command;

typedef struct cli_flag {
    const char *name;
    char letter;         /* or 0 */
    const char *value;   /* a placeholder, or NULL for a switch */
    const char *help;    /* NULL hides it */
    const char **target; /* gets the value, or "" for a switch; NULL passes it to the context */
} cli_flag;

typedef struct cli_syntax {
    const char *command;   /* "darshan parse" */
    const char *arguments; /* "LOG" */
    const char *about;     /* a few sentences for --help */
    const cli_flag *flags; /* ends with {0}; or NULL */
    rks_job job;           /* whose options are flags too; or 0 */
    size_t least;          /* arguments */
    size_t most;
    bool stops_at_argument; /* all after the first argument is left alone: another command */
} cli_syntax;

/* Handles --help, --quiet and wrong usage. Returns CLI_GO_ON or the exit code. */
int cli_parse(cli_session *session, const cli_syntax *syntax, int argc, char **argv);

/* Runs one of `commands`, which ends with NULL, as named by argv[1]; or lists them. */
int cli_dispatch(cli_session *session, const char *parent, const cli_command *const *commands,
                 int argc, char **argv);

/* Prints a complaint about the usage and returns CLI_USAGE. */
int cli_misuse(cli_session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the session's error if `status` is one, checks stdout, and returns the exit code. */
int cli_finish(cli_session *session, rks_status status);

/* --json and --html, as the reporting commands take them. */
typedef struct cli_forms {
    const char *json;
    const char *html;
} cli_forms;

#define CLI_FORM_FLAGS(forms)                                                                      \
    {"json", 0, NULL, "print JSON instead of text", &(forms).json},                                \
    {                                                                                              \
        "html", 0, "FILE", "also write one self-contained page", &(forms).html                     \
    }

/* cli_finish() for a job that gives a report: shows it and closes it. */
int cli_finish_report(cli_session *session, rks_status status, rks_report *report,
                      const cli_forms *forms);

/* Between these a closed pipe only fails the write, so that the job can remove what it unpacked.
 * The second then ends the program as the pipe would have, without a message. */
void cli_hold_broken_pipe(void);
void cli_release_broken_pipe(rks_status status);

/* Returns once Ctrl-C or a like signal has cancelled the context. */
void cli_wait_for_stop(void);

/* The whole program. `transport` is NULL but under MPI. */
int cli_main(int argc, char **argv, const rks_transport *transport);

#endif
