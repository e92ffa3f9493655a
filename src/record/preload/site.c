/* Recording without a launcher. The first preloaded process starts the session, and as it ends runs
 * rankscope to write the log. */
#include "record/preload/process.h"
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 32 << 10, VARIABLE_ROOM = RKS_SESSION_PATH + 96 };

static char program[PATH_MAX + 64];
static char library_path[4 * PATH_MAX];
static bool prepared;

bool rks_site_prepare(void)
{
    static const char *const places[] = {RKS_RECORD_TO_INSTALLED_PROGRAM, "../../rankscope"};
    Dl_info library;
    char folder[PATH_MAX];
    if (prepared) return true;
    if (!dladdr(program, &library) || !realpath(library.dli_fname, folder)) return false;
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; !prepared && i < sizeof places / sizeof *places; i++)
        prepared =
            snprintf(program, sizeof program, "%s/%s", folder, places[i]) < (int)sizeof program &&
            access(program, X_OK) == 0;
    const char *search = rks_environment_text("LD_LIBRARY_PATH");
    (void)snprintf(library_path, sizeof library_path, "LD_LIBRARY_PATH=%s", search ? search : "");
    return prepared;
}

/* libc's putenv(), not the one that a shell defines for itself. */
static bool put_variable(char *entry)
{
    int (*put)(char *);
    void *found = dlsym(RTLD_NEXT, "putenv");
    memcpy((void *)&put, (const void *)&found, sizeof put);
    return found && put(entry) == 0;
}

static bool describe(rks_session *session, char *const *command, bool remote)
{
    const char *file = rks_environment_text("DARSHAN_LOGFILE");
    const char *root = rks_self.config.log_folder;
    const char *parts = rks_environment_text(RKS_ENV_PARTS);
    if (remote) {
        if (!parts || !rks_session_describe(session, command, parts, RKS_TARGET_FILE)) return false;
        session->role = RKS_ROLE_REMOTE;
        memcpy(session->parts, session->target, sizeof session->parts);
        /* If it has to be recovered on its own, its log goes beside the parts. */
        strrchr(session->target, '/')[1] = '\0';
        session->target_kind = RKS_TARGET_FOLDER;
        return true;
    }
    if (file) return rks_session_describe(session, command, file, RKS_TARGET_FILE);
    return *root && rks_session_describe(session, command, root, RKS_TARGET_DATED);
}

bool rks_site_start(char *const *command, bool remote)
{
    static rks_session session;
    static char session_entry[VARIABLE_ROOM];
    static char parts_entry[VARIABLE_ROOM];
    static char config_entry[VARIABLE_ROOM];
    if (!describe(&session, command, remote) || !rks_site_prepare()) return false;
    rks_session_configure(&session, &rks_self.config);
    if (!rks_session_create(&session, rks_session_tmp(NULL, &rks_self.config))) return false;
    (void)snprintf(config_entry, sizeof config_entry, RKS_ENV_CONFIG "=%s", rks_self.config.path);
    if (rks_self.config.path[0]) put_variable(config_entry);
    (void)snprintf(session_entry, sizeof session_entry, RKS_ENV_SESSION "=%" PRId64 ":%d:%s",
                   session.start_ns, session.pid, session.folder);
    (void)snprintf(parts_entry, sizeof parts_entry, RKS_ENV_PARTS "=%s", session.parts);
    return put_variable(parts_entry) && put_variable(session_entry);
}

static int run_writer(void *unused)
{
    (void)unused;
    static char words[][10] = {"record", "--finish"};
    static char disable[] = "DARSHAN_DISABLE=1";
    char *const command[] = {program, words[0], words[1], rks_self.folder, NULL};
    char *const environment[] = {disable, library_path, NULL};
    rks_syscall(SYS_execve, program, command, environment);
    return 1;
}

static void run_and_wait(int (*run)(void *), char *stack, int signal_at_end)
{
    int child = clone(run, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | signal_at_end, NULL);
    while (child > 0 && rks_syscall(SYS_wait4, child, NULL, __WALL, NULL) < 0 && errno == EINTR)
        continue;
}

/* A child that runs a program always ends with SIGCHLD, which the recorded program must not get.
 * This one, in between, ends with no signal. */
static int run_go_between(void *unused)
{
    (void)unused;
    static _Alignas(64) char stack[STACK_SIZE];
    run_and_wait(run_writer, stack, SIGCHLD);
    return 0;
}

void rks_site_finish(void)
{
    static _Alignas(64) char stack[STACK_SIZE];
    static bool finished;
    if (!prepared || rks_self.owner != getpid() ||
        __atomic_exchange_n(&finished, true, __ATOMIC_ACQ_REL))
        return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    run_and_wait(run_go_between, stack, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
