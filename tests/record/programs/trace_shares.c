/* Spends known times in known functions: on the CPU, asleep, blocked, and waiting for a mutex. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long sink;

static inline __attribute__((always_inline)) void compute_until(long ms)
{
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms;) {
        for (int i = 0; i < 20000; i++)
            sink += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

STEP three_quarters(void)
{
    compute_until(600);
}

STEP one_quarter(void)
{
    compute_until(800);
}

STEP blocked(void)
{
    char room[300];
    (void)snprintf(room, sizeof room, "%ld", sink);
    sink += poll(NULL, 0, 500) + room[0];
}

STEP writes(void)
{
    FILE *file = fopen("written", "w");
    if (file) sink += write(fileno(file), "abcde", 5) + fclose(file);
}

static void *contends(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void)
{
    pthread_t other;
    pthread_mutex_lock(&mutex);
    pthread_create(&other, NULL, contends, NULL);
    three_quarters();
    one_quarter();
    blocked();
    writes();
    pthread_mutex_unlock(&mutex);
    return pthread_join(other, NULL);
}
