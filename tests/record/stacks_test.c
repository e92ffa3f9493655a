/* Our unwinder against libgcc's, which backtrace() uses. */
#include "record/stacks/stacks.h"
#include "support/support.h"
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_KEPT = 64, SAMPLES = 60 };

typedef struct pair {
    int their_count;
    void *theirs[MOST_KEPT];
    uint32_t count;
    bool cut;
    rks_frame ours[MOST_KEPT];
} pair;

static rks_space space;
static rks_walk walk;
static char files[256][256];
static uint32_t file_count;
static pair pairs[SAMPLES];
static volatile sig_atomic_t pair_count;
static volatile long sink;

static uint32_t define(void *user, const rks_raw_module *module)
{
    (void)user;
    strncpy(files[++file_count], module->file, sizeof files[0] - 1);
    return file_count;
}

static void start_walks(bool knows_stack)
{
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    memset(&space, 0, sizeof space);
    space.define = define;
    walk = (rks_walk){&space, gettid()};
    file_count = 0;
    pair_count = 0;
    backtrace(pairs[0].theirs, 1); /* which loads libgcc */
    assert_int_equal(pthread_getattr_np(pthread_self(), &attributes), 0);
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    if (!knows_stack) return;
    walk.stack_low = (uint64_t)stack;
    walk.stack_high = (uint64_t)stack + size;
}

/* Both walks, from the caller of this function. */
__attribute__((noinline)) static void take_pair(void)
{
    void *const *frame = __builtin_frame_address(0);
    pair *both = &pairs[pair_count];
    rks_walk_stack(&walk, (rks_registers){(uint64_t)frame[1], (uint64_t)__builtin_dwarf_cfa(),
                                          (uint64_t)frame[0], .after_call = true});
    both->count = walk.frame_count < MOST_KEPT ? walk.frame_count : MOST_KEPT;
    both->cut = walk.cut;
    memcpy(both->ours, walk.frames, both->count * sizeof *both->ours);
    both->their_count = backtrace(both->theirs, MOST_KEPT);
    pair_count++;
}

static bool is_same(const rks_frame *ours, void *theirs)
{
    Dl_info where;
    struct link_map *library;
    if (!dladdr1(theirs, &where, (void **)&library, RTLD_DL_LINKMAP)) return false;
    return (uint64_t)theirs - library->l_addr - ours->address <= 1;
}

/* Theirs has its own frames first, and that of the kernel's return from a signal handler. */
static void check_pairs(int signal_frames)
{
    for (const pair *both = pairs; both < pairs + pair_count; both++) {
        assert_false(both->cut);
        int theirs = 0;
        while (theirs < both->their_count && !is_same(both->ours, both->theirs[theirs]))
            theirs++;
        assert_int_equal(both->their_count - theirs, both->count + signal_frames);
        int skipped = 0;
        for (uint32_t i = 0; i < both->count; i++, theirs++) {
            if (!is_same(&both->ours[i], both->theirs[theirs]) && skipped++ < signal_frames)
                theirs++;
            assert_true(is_same(&both->ours[i], both->theirs[theirs]));
        }
    }
}

static int compare(const void *left, const void *right)
{
    if (pair_count < 3) take_pair();
    return *(const int *)left - *(const int *)right;
}

/* GCC keeps the stack pointer of such a frame's caller in memory. */
__attribute__((noinline)) static void realigns(size_t size)
{
    _Alignas(64) int aligned[16] = {3, 1, 2};
    volatile char *more = alloca(size);
    more[0] = 1;
    qsort(aligned, 16, sizeof *aligned, compare);
    sink += aligned[0] + more[0];
}

__attribute__((noinline)) static void grows(int depth)
{
    volatile char *more = alloca(100 + (size_t)sink % 7 * 16);
    more[0] = 1;
    if (depth > 0) grows(depth - 1);
    if (depth == 0) realigns(50 + (size_t)sink % 3);
    sink += more[0];
}

static void calls_unwind_as_libgcc_says(void **state)
{
    (void)state;
    for (int way = 0; way < 3; way++) {
        start_walks(way == 0);
        space.reads_refused = way == 2;
        grows(5);
        assert_int_equal(pair_count, 3);
        assert_true(pairs[0].count > 10);
        assert_int_equal(walk.repeatable, way == 0);
        check_pairs(0);
    }
    assert_contains(files[pairs[0].ours[0].module], "stacks_test");
}

static void on_tick(int number)
{
    (void)number;
    if (pair_count < SAMPLES) take_pair();
    sink++;
}

static void samples_unwind_as_libgcc_says(void **state)
{
    (void)state;
    static uint8_t plain[1 << 14];
    static uint8_t packed[1 << 15];
    uint64_t seed = 1;
    start_walks(true);
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = (uint8_t)(test_random(&seed) % 7);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (pair_count < SAMPLES)
        compress(packed, &(uLongf){sizeof packed}, plain, sizeof plain);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    check_pairs(1);
}

static void rubbish_is_a_cut_stack(void **state)
{
    (void)state;
    uint64_t words[512];
    uint64_t seed = 2;
    start_walks(true);
    for (int round = 0; round < 300; round++) {
        const uint64_t near[] = {(uint64_t)words, (uint64_t)qsort, (uint64_t)grows, 0, UINT64_MAX};
        for (size_t i = 0; i < 512; i++)
            words[i] = near[test_random(&seed) % 5] + test_random(&seed) % 4096;
        rks_walk_stack(&walk,
                       (rks_registers){words[0], round % 2 ? words[1] : (uint64_t)words, words[2]});
        assert_true(walk.frame_count <= RKS_MOST_FRAMES);
    }
    rks_walk_stack(&walk, (rks_registers){8, 8, 8});
    assert_true(walk.cut && walk.frame_count == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_unwind_as_libgcc_says),
        cmocka_unit_test(samples_unwind_as_libgcc_says),
        cmocka_unit_test(rubbish_is_a_cut_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
