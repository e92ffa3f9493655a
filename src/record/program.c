/* Finds, checks and runs the recorded program. */
#include "record/launch.h"

#include "base/array.h"
#include "base/file.h"
#include "record/account.h"
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char *rks_find_program(const char *name, rks_arena *arena)
{
    if (strchr(name, '/')) return access(name, F_OK) == 0 ? name : NULL;
    const char *folders = rks_environment_text("PATH");
    if (!folders) folders = "/usr/bin:/bin";
    for (const char *end = folders; *end; folders = end + 1) {
        end = strchrnul(folders, ':');
        const char *path = rks_arena_printf(arena, "%.*s%s/%s", (int)(end - folders), folders,
                                            end == folders ? "." : "", name);
        struct stat status;
        if (!path) {
            errno = ENOMEM;
            return NULL;
        }
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
    }
    errno = ENOENT;
    return NULL;
}

rks_status rks_fail_to_find(const char *name, rks_error *err)
{
    if (errno == ENOMEM) return rks_fail_memory(err);
    rks_status st = rks_fail_errno(err, "%s: cannot run", name);
    if (!strchr(name, '/') && !rks_is_folder(name) && access(name, X_OK) == 0)
        return rks_fail(err, st, "%s: is not in PATH; for the one in this folder, write ./%s", name,
                        name);
    if (!strchr(name, '/') && !rks_is_folder(name) && access(name, F_OK) == 0)
        return rks_fail(err, st, "%s: is not executable; for a script, name its interpreter first",
                        name);
    if (strpbrk(name, " |<>;="))
        return rks_fail(err, st, "%s: is no program; a shell's command line goes in: sh -c '...'",
                        name);
    return st;
}

/* NULL if there is nothing against it. */
static const char *obstacle(int fd)
{
    Elf64_Ehdr header;
    struct stat status;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64) return "is a 32-bit program";
    if (fstat(fd, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                    ((status.st_mode & S_ISGID) && status.st_gid != getgid())))
        return "runs as another user or group";
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t at = (off_t)(header.e_phoff + (uint64_t)i * header.e_phentsize);
        if (pread(fd, &segment, sizeof segment, at) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "is statically linked";
}

void rks_check_program(rks_context *ctx, const char *path)
{
    int fd;
    uint64_t size;
    if (rks_file_open(path, &fd, &size, NULL) != RKS_OK) return;
    const char *reason = obstacle(fd);
    close(fd);
    if (reason)
        rks_warn(ctx,
                 "%s %s, so its own I/O cannot be recorded; that takes an ordinary 64-bit program, "
                 "linked dynamically",
                 path, reason);
}

void rks_signals_hold(rks_held_signals *signals)
{
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT,
                                     SIGSEGV, SIGBUS,  SIGFPE,  SIGILL};
    sigfillset(&signals->held);
    for (size_t i = 0; i < RKS_COUNT(left_alone); i++)
        sigdelset(&signals->held, left_alone[i]);
    pthread_sigmask(SIG_BLOCK, &signals->held, &signals->mask_before);
    /* If it were ignored, the exit status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->on_child_before);
}

static void restore(const rks_held_signals *signals)
{
    sigaction(SIGCHLD, &signals->on_child_before, NULL);
    pthread_sigmask(SIG_SETMASK, &signals->mask_before, NULL);
}

void rks_signals_release(const rks_held_signals *signals)
{
    /* What came too late for the command is not for us either. */
    while (sigtimedwait(&signals->held, NULL, &(struct timespec){0}) > 0)
        continue;
    restore(signals);
}

static int wait_and_forward(pid_t child, const rks_held_signals *signals, rks_account *account)
{
    for (siginfo_t ended = {0};
         waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid;) {
        siginfo_t info;
        int number = sigwaitinfo(&signals->held, &info);
        if (number <= 0 || number == SIGCHLD) continue;
        /* The terminal signals the command itself, except that only a session's leader is told
         * of a hang-up. */
        bool sent = info.si_code <= 0 && info.si_pid != child;
        if (sent || number == SIGALRM || (number == SIGHUP && getsid(0) == getpid()))
            kill(child, number);
    }
    /* As the child is reaped, its account is added to ours. */
    int status = 0;
    rks_account before = rks_account_of(getpid());
    waitpid(child, &status, WNOHANG);
    *account = rks_account_since(before, rks_account_of(getpid()));
    return status;
}

rks_status rks_run_program(const char *path, char *const *command, char *const *environment,
                           const rks_held_signals *signals, int *wait_status, rks_account *account,
                           rks_error *err)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) return rks_fail_errno(err, "%s: cannot run", command[0]);
    pid_t child = fork();
    if (child == 0) {
        restore(signals);
        execvpe(path, command, environment);
        int cause = errno;
        _exit(write(report[1], &cause, sizeof cause) > 0 && cause == ENOENT ? 127 : 126);
    }
    int cause = errno;
    close(report[1]);
    bool failed = child < 0 || read(report[0], &cause, sizeof cause) == sizeof cause;
    close(report[0]);
    if (child > 0) *wait_status = wait_and_forward(child, signals, account);
    errno = cause;
    return failed ? rks_fail_errno(err, "%s: cannot run", command[0]) : RKS_OK;
}
