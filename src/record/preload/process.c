/* Start-up, forks and the end of a process. */
#include "record/preload/clock.h"
#include "record/preload/names.h"
#include "record/preload/probes.h"
#include "record/preload/trace_hooks.h"
#include "record/preload/usage.h"
#include "record/preload/wrap.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(long) == 8, "the wrappers take the 64-bit variants for aliases");

enum { LONGEST_FILE_NAME = 32 }; /* in a session's folder */

rks_process rks_self;
__thread rks_thread rks_this_thread __attribute__((tls_model("initial-exec")));

/* The parent's store stays mapped, because inherited descriptors find their names in it. */
void rks_after_fork(void)
{
    rks_self.pid = getpid();
    rks_self.generation++;
    rks_self.started = rks_now();
    rks_this_thread.id = 0;
    rks_this_thread.called_vfork = false;
    RKS_PUBLISH(&rks_live.generation, 0);
    RKS_PUBLISH(&rks_live.store, NULL);
    if (&rks_trace_forked) rks_trace_forked();
}

RKS_WRAP_OR(pid_t, _Fork, (void), fork)
{
    pid_t child = RKS_NEXT(_Fork)();
    if (child == 0) rks_after_fork();
    return child;
}

bool rks_in_vfork_child(void)
{
    if (getpid() != rks_self.pid) return true;
    rks_this_thread.called_vfork = false;
    return false;
}

#ifdef __x86_64__
RKS_DECLARE_NEXT(vfork);

rks_any_fn *rks_before_vfork(void);
__attribute__((used)) rks_any_fn *rks_before_vfork(void)
{
    rks_this_thread.called_vfork = true;
    return rks_next_function(&next_vfork);
}

/* vfork() returns twice on one stack, so its wrapper must leave no frame there. */
__asm__(".pushsection .text\n"
        ".globl vfork\n"
        ".type vfork, @function\n"
        "vfork:\n"
        "    sub $8, %rsp\n"
        "    call rks_before_vfork\n"
        "    add $8, %rsp\n"
        "    jmp *%rax\n"
        ".size vfork, . - vfork\n"
        ".popsection\n");
#else
/* POSIX allows vfork() to be fork(). */
RKS_STAND_IN(pid_t, vfork, (void))
{
    return fork();
}
#endif

#define ENDS(name)                                                                                 \
    RKS_WRAP(void, name, (int status))                                                             \
    {                                                                                              \
        if (&rks_trace_exit) rks_trace_exit();                                                     \
        rks_usage_end();                                                                           \
        rks_site_finish();                                                                         \
        RKS_NEXT(name)(status);                                                                    \
    }

ENDS(_exit)
ENDS(_Exit)

static void at_exit(int status, void *unused)
{
    (void)status;
    (void)unused;
    rks_usage_end();
    rks_site_finish();
}

static bool read_session_variable(void)
{
    const char *text = rks_environment_text(RKS_ENV_SESSION);
    if (!text) return false;
    char *rest;
    rks_self.origin_ns = strtoll(text, &rest, 10);
    if (*rest != ':') return false;
    rks_self.owner = (int32_t)strtol(rest + 1, &rest, 10);
    if (*rest++ != ':' || strlen(rest) >= sizeof rks_self.folder - LONGEST_FILE_NAME) return false;
    memcpy(rks_self.folder, rest, strlen(rest) + 1);
    return true;
}

/* A log of `rankscope report --last` would be the next one's latest job. */
static bool is_worth_a_log(const char *program)
{
    return strcmp(basename(program), "rankscope") != 0;
}

static bool join_session(char *const *command)
{
    bool may_start = !rks_self.bystander && !rks_self.config.process_excluded;
    if (!read_session_variable())
        return may_start && is_worth_a_log(command[0]) && rks_site_start(command, false) &&
               read_session_variable();
    if (rks_syscall(SYS_faccessat, AT_FDCWD, rks_self.folder, W_OK) == 0) return true;
    if (rks_self.bystander) return false;
    /* The session is on another node, out of reach, or over. A rank still belongs to its log. */
    if (rks_self.rank >= 0 && errno == ENOENT && rks_site_start(command, true))
        return read_session_variable();
    if (rks_report_gap(RKS_GAP_UNREACHED)) return false;
    /* Anything else, such as a batch job submitted from it, gets a log of its own, but must not
     * replace that one. */
    return may_start && rks_self.rank < 0 && !rks_environment_text("DARSHAN_LOGFILE") &&
           rks_site_start(command, false) && read_session_variable();
}

/* liburing makes its system calls itself. */
static bool links_liburing(void)
{
    if (dlsym(RTLD_DEFAULT, "io_uring_queue_init")) return true;
    dlerror();
    return false;
}

static void start_recording(char *const *command)
{
    if (!command[0] || rks_environment_has("DARSHAN_DISABLE")) return;
    rks_self.bystander = rks_is_rank_starter(command[0]);
    rks_self.rank = -1;
    if (!rks_self.bystander) rks_environment_rank(&rks_self.rank, &rks_self.ranks);
    rks_config_load(&rks_self.config, command[0], rks_self.rank, NULL, NULL);
    if (!join_session(command)) return;
    rks_self.pid = getpid();
    rks_self.generation = 1;
    (void)snprintf(rks_self.program, sizeof rks_self.program, "%s", basename(command[0]));
    rks_self.max_files = (uint32_t)rks_environment_number(RKS_ENV_MAX_FILES, RKS_MOST_MAX_FILES,
                                                          RKS_DEFAULT_MAX_FILES);
    rks_self.trace_limit = (uint64_t)rks_environment_number(RKS_ENV_DXT_MEMORY, RKS_MOST_DXT_MEMORY,
                                                            RKS_DEFAULT_DXT_MEMORY);
    rks_clock_start();
    rks_self.started = rks_now();
    rks_usage_begin();
    rks_store_start();
    rks_threads_start();
    rks_names_start();
    rks_self.recording = pthread_atfork(NULL, NULL, rks_after_fork) == 0;
    /* A rank that does no I/O must not be taken for one that was lost, and a program whose I/O
     * escapes us must still leave the kernel's account of it. */
    rks_store_get();
    if (links_liburing()) rks_usage_note_ring();
    if (&rks_trace_start && !rks_self.bystander) rks_trace_start(command[0]);
}

void rks_process_start(char **command)
{
    static bool started;
    if (started) return;
    started = true;
    int saved = errno;
    rks_resolve_all();
    rks_clear_weak_references();
    start_recording(command);
    /* The owner may have become, by exec, a program that is not itself recorded. Unlike a
     * destructor, a handler registered this early runs after other libraries have flushed. */
    bool owns = read_session_variable() && rks_self.owner == getpid() && rks_site_prepare();
    if (owns || rks_self.recording) on_exit(at_exit, NULL);
    errno = saved;
}

__attribute__((constructor)) static void start(int count, char **command)
{
    (void)count;
    rks_process_start(command);
}
