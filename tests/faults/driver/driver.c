/* Usage: fault_driver OUTPUT ARGUMENT...
 * Runs `rankscope ARGUMENT...` over and over with another fault each time. OUTPUT is the file that
 * it writes in out/, or "-" for a folder or nothing. Each run must give the whole result, or one
 * error and no change in out/, and leak nothing. $FAULT_TRIES caps the tries of each kind.
 * OUTPUT starts as a copy of the store $FAULT_OLDER, for a command that updates it. */
#include "../../../cli/cli.h"
#include "base/file.h"
#include "formats/darshan/log.h"
#include "inject.h"
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

enum { SAMPLE = 12, SIZE_LIMITS = 12, LEAK_ROUNDS = 4, MOST_ARGUMENTS = 32 };

static struct {
    const char *output;
    int argc;
    char **argv;
    int messages; /* the reading end of its stderr */
    FILE *log;
} command;

static struct {
    uint64_t sum;
    uint64_t largest;
    bool with_hidden;
} survey;

/* The times in a recorded log differ from run to run, but its counts do not. */
static bool add_counts(const char *path)
{
    rks_context *ctx;
    rks_darshan *log = NULL;
    rks_darshan_reader *reader = NULL;
    const rks_darshan_record *record;
    if (rks_context_open(&ctx, NULL) != RKS_OK) abort();
    bool is_log = rks_darshan_open(ctx, path, &log, NULL) == RKS_OK &&
                  rks_darshan_reader_open(log, RKS_DARSHAN_POSIX, &reader, NULL) == RKS_OK;
    while (is_log && rks_darshan_next(reader, &record, NULL) == RKS_OK && record)
        survey.sum += record->id * (uint64_t)(1 + record->ints[RKS_POSIX_BYTES_WRITTEN]);
    survey.sum += rks_context_damaged(ctx);
    rks_darshan_reader_close(reader);
    rks_darshan_close(log);
    rks_context_close(ctx);
    return is_log;
}

static int add_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)place;
    if (!survey.with_hidden && strstr(path, "/.")) return 0;
    if (strstr(path, ".recorded") && add_counts(path)) return 0;
    char *bytes = NULL;
    size_t size = 0;
    /* An OTF2 anchor holds a random id. */
    if (type == FTW_F && !strstr(path, ".otf2") &&
        rks_file_load(path, UINT32_MAX, &bytes, &size, NULL) != RKS_OK)
        abort();
    survey.sum += XXH3_64bits_withSeed(bytes, size, XXH3_64bits(path, strlen(path)));
    if (type == FTW_F && (uint64_t)file->st_size > survey.largest)
        survey.largest = (uint64_t)file->st_size;
    free(bytes);
    return 0;
}

static uint64_t digest(const char *path, bool with_hidden)
{
    survey.sum = 0;
    survey.with_hidden = with_hidden;
    nftw(path, add_entry, 8, FTW_PHYS);
    return survey.sum;
}

static void reset(void)
{
    rks_folder_remove("out");
    if (rks_folder_create("out", 0700, NULL) != RKS_OK || !freopen("printed", "w", stdout)) abort();
    if (strcmp(command.output, "-") == 0) return;
    const char *source = getenv("FAULT_OLDER");
    char *bytes = NULL;
    size_t size = 0;
    if (source && rks_file_load(source, UINT32_MAX, &bytes, &size, NULL) != RKS_OK) abort();
    FILE *older = fopen(command.output, "w");
    if (!older) abort();
    bool written =
        source ? fwrite(bytes, 1, size, older) == size : fputs("an older output", older) >= 0;
    if (!written || fclose(older) != 0) abort();
    free(bytes);
}

static int run(void)
{
    char *argv[MOST_ARGUMENTS] = {0};
    memcpy(argv, command.argv, (size_t)command.argc * sizeof *argv);
    return cli_main(command.argc, argv, NULL);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 64; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

/* 0 under ASan, which looks for leaks itself at exit. */
static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static struct {
    int code;
    uint64_t before, after, printed;
    int descriptors;
} sound;

static void judge(const char *fault_name, long number, int code)
{
    char said[1 << 16] = "";
    if (read(command.messages, said, sizeof said - 1) < 0) *said = '\0';
    const char *error = strstr(said, "error: ");
    uint64_t left = digest("out", true);
    const char *wrong = NULL;
    fflush(stdout);
    if (count_descriptors() != sound.descriptors)
        wrong = "a descriptor leaked";
    else if (code == sound.code)
        wrong = left == sound.after && digest("printed", true) == sound.printed
                    ? NULL
                    : "it succeeded with another result";
    else if (code != CLI_FAILED || !error || error[7] == '\n' ||
             strstr(error + 1, "rankscope: error"))
        wrong = "it did not give exit code 1 and one error";
    /* Only printing the summary can fail once the output is whole. */
    else if (left != sound.before && left != sound.after)
        wrong = "it left a partial output";
    if (!wrong) return;
    fprintf(command.log, "%s %ld: %s (exit %d)\n%s", fault_name, number, wrong, code, said);
    exit(1);
}

static void run_killed(long call)
{
    reset();
    pid_t child = fork();
    if (child == 0) {
        inject(FAULT_KILL, call);
        _exit(run());
    }
    waitpid(child, NULL, 0);
    uint64_t left = digest("out", false);
    if (left == sound.before || left == sound.after) return;
    fprintf(command.log, "a kill at write %ld left a partial output\n", call);
    exit(1);
}

/* Blocks that libc keeps can come back a little larger, so only growth that goes on is a leak. */
static void run_faulty(fault kind, const char *name, long call)
{
    for (int round = 0; round < LEAK_ROUNDS; round++) {
        size_t heap = heap_in_use();
        reset();
        inject(kind, call);
        int code = run();
        inject_stop();
        judge(name, call, code);
        if (heap_in_use() <= heap) return;
    }
    fprintf(command.log, "%s %ld: memory leaked\n", name, call);
    exit(1);
}

static long try_each(fault kind, const char *name, long most_tries)
{
    reset();
    inject(kind, LONG_MAX);
    int code = run();
    long calls = inject_stop();
    judge(name, 0, code);
    for (long call = 1; call <= calls; call += 1 + calls / most_tries) {
        if (kind == FAULT_KILL)
            run_killed(call);
        else
            run_faulty(kind, name, call);
    }
    return calls;
}

/* This also reaches what stdio and other libraries write. Leaks are not sought: libotf2 keeps some
 * memory after it failed to write. */
static void try_size_limits(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    for (uint64_t step = 0; step <= SIZE_LIMITS && survey.largest > 0; step++) {
        rlim_t size = (survey.largest - 1) * step / SIZE_LIMITS;
        reset();
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, limit.rlim_max});
        int code = run();
        setrlimit(RLIMIT_FSIZE, &limit);
        judge("size limit", (long)size, code);
    }
}

int main(int argc, char **argv)
{
    int messages[2];
    if (argc < 3 || argc > MOST_ARGUMENTS || pipe2(messages, O_NONBLOCK) != 0) return 2;
    command.output = argv[1];
    command.argc = argc - 1;
    command.argv = argv + 1;
    command.messages = messages[0];
    /* Descriptor 2 stays as it is, for the sanitizers' reports. */
    command.log = stderr;
    stderr = fdopen(messages[1], "w");
    setvbuf(stderr, NULL, _IONBF, 0);

    reset();
    sound.before = digest("out", true);
    sound.code = run();
    sound.after = digest("out", true);
    sound.printed = digest("printed", true);
    sound.descriptors = count_descriptors();
    if (sound.code != CLI_DONE && sound.code != CLI_DAMAGED) judge("without a fault", 0, -1);

    long tries = getenv("FAULT_TRIES") ? atol(getenv("FAULT_TRIES")) : LONG_MAX;
    long allocations = try_each(FAULT_ALLOCATION, "allocation", tries);
    try_each(FAULT_ALLOCATIONS_ON, "allocations from", SAMPLE);
    long writes = try_each(FAULT_WRITE, "write", tries);
    try_each(FAULT_KILL, "kill", SAMPLE);
    /* SQLite mends a store from its journal only when it is next opened. */
    if (!getenv("FAULT_OLDER")) try_size_limits();
    fprintf(command.log, "%ld allocations, %ld writes\n", allocations, writes);
    return allocations == 0;
}
