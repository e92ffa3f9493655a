// Does what samplers are known to disturb, and fails if anything differs from a run without one.
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <semaphore.h>
#include <stdexcept>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

#define REQUIRE(holds) ((holds) ? (void)0 : (printf("line %d: %s\n", __LINE__, #holds), exit(1)))

static long cpu_ms()
{
    timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

template <typename Step> static void repeat_for(long ms, Step step)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        step();
}

static void compute(long ms)
{
    repeat_for(ms, [] {
        errno = EDOM;
        for (volatile int i = 0; i < 20000; i = i + 1)
            continue;
        REQUIRE(errno == EDOM);
    });
}

static void waits_are_not_cut_short()
{
    sem_t never;
    sem_init(&never, 0, 0);
    repeat_for(60, [&] {
        timeval brief = {0, 20};
        timespec past = {};
        REQUIRE(usleep(20) == 0 && select(0, nullptr, nullptr, nullptr, &brief) == 0);
        REQUIRE(poll(nullptr, 0, 0) == 0);
        REQUIRE(sem_timedwait(&never, &past) == -1 && errno == ETIMEDOUT);
    });
}

static volatile sig_atomic_t handled;

static void masks_and_handlers_are_the_programs()
{
    struct sigaction action;
    sigset_t all, none, seen;
    timespec brief = {0, 1000};
    sigfillset(&all);
    sigemptyset(&none);
    REQUIRE(sigaction(SIGURG, nullptr, &action) == 0 && action.sa_handler == SIG_DFL);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    compute(30);
    REQUIRE(sigpending(&seen) == 0 && sigisemptyset(&seen));
    REQUIRE(sigtimedwait(&all, nullptr, &brief) == -1 && errno == EAGAIN);
    REQUIRE(ppoll(nullptr, 0, &brief, &none) == 0);
    std::thread([&] {
        REQUIRE(pthread_sigmask(SIG_BLOCK, nullptr, &seen) == 0 && sigismember(&seen, SIGURG));
    }).join();

    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    signalfd_siginfo info;
    kill(getpid(), SIGURG);
    compute(10);
    REQUIRE(read(fd, &info, sizeof info) == sizeof info && info.ssi_signo == SIGURG);
    REQUIRE((pid_t)info.ssi_pid == getpid() && read(fd, &info, sizeof info) == -1);
    close(fd);

    signal(SIGURG, [](int) { handled = handled + 1; });
    raise(SIGURG);
    REQUIRE(handled == 0);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    compute(30);
    raise(SIGURG);
    REQUIRE(handled == 2);
    for (int number = 1; number < SIGRTMAX; number++)
        signal(number, SIG_DFL);
    compute(20);
}

static sigjmp_buf back;

static void a_handler_may_jump_out_of_a_sleep()
{
    signal(SIGALRM, [](int) { siglongjmp(back, 1); });
    if (!sigsetjmp(back, 1)) {
        ualarm(2000, 0);
        for (;;)
            sleep(100);
    }
    compute(20);
    pthread_t sleeper;
    void *result;
    pthread_create(
        &sleeper, nullptr, [](void *) { return sleep(100), (void *)nullptr; }, nullptr);
    pthread_cancel(sleeper);
    REQUIRE(pthread_join(sleeper, &result) == 0 && result == PTHREAD_CANCELED);
}

static void small_stacks_suffice()
{
    static ucontext_t caller, routine;
    static char memory[32768];
    getcontext(&routine);
    routine.uc_stack = {memory + sizeof memory - 1536, 0, 1536};
    routine.uc_link = &caller;
    makecontext(
        &routine, [] { compute(30); }, 0);
    swapcontext(&caller, &routine);
    for (size_t i = 0; i < sizeof memory - 1536; i++)
        REQUIRE(memory[i] == 0);
}

// Too small for any signal, which does no harm while none is sent there.
static void a_tiny_signal_stack_stays_unused()
{
    static char memory[32768];
    stack_t tiny = {memory + sizeof memory - 2048, 0, 2048};
    stack_t before;
    if (sigaltstack(&tiny, &before) != 0) return;
    compute(30);
    sigaltstack(&before, nullptr);
    for (char byte : memory)
        REQUIRE(byte == 0);
}

static void children_run(const char *program)
{
    for (int round = 0; round < 12; round++) {
        pid_t child = round % 3 == 2 ? vfork() : fork();
        if (child == 0 && round % 3 == 0) {
            std::thread(compute, 6).join();
            _exit(7);
        }
        if (child == 0) _exit(execl(program, program, "child", nullptr));
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                WEXITSTATUS(status) == 7);
    }
}

__attribute__((noinline)) static void fail_at(int depth)
{
    std::vector<int> needs_cleaning(20);
    if (depth == 0) throw std::runtime_error("expected");
    fail_at(depth - 1);
}

static void throw_and_catch()
{
    try {
        fail_at(12);
        REQUIRE(false);
    } catch (const std::runtime_error &) {
    }
}

static void load_and_unload(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    REQUIRE(library && dlerror() == nullptr);
    REQUIRE(((long (*)(int))dlsym(library, "add_up"))(200000) == 19999900000);
    REQUIRE(dlclose(library) == 0);
    dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
}

int main(int argc, char **argv)
{
    if (argc == 2) return compute(6), 7;
    long ms = atol(argv[3]);
    int lowest = open("/dev/null", O_RDONLY);
    close(lowest);
    waits_are_not_cut_short();
    masks_and_handlers_are_the_programs();
    a_handler_may_jump_out_of_a_sleep();
    small_stacks_suffice();
    children_run(argv[0]);
    a_tiny_signal_stack_stays_unused();

    std::thread others[] = {
        std::thread([&] { repeat_for(ms, throw_and_catch); }),
        std::thread([&] { repeat_for(ms, [&] { load_and_unload(argv[1]); }); }),
        std::thread([&] { repeat_for(ms, [&] { load_and_unload(argv[2]); }); }),
        std::thread([&] { repeat_for(ms / 8, [] { std::thread(throw_and_catch).join(); }); }),
    };
    for (std::thread &other : others)
        other.join();
    REQUIRE(open("/dev/null", O_RDONLY) == lowest);
    puts("unchanged");
    return 42;
}
