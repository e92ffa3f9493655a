/* Three regions of three threads, with barriers, locks and tasks. It prints a sum of their work. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static long work(int amount)
{
    usleep(200);
    return amount;
}

__attribute__((noinline)) long run_regions(void);
long run_regions(void)
{
    long sum = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        sum += work(omp_get_thread_num() + 1);
#pragma omp barrier
        omp_set_lock(&lock);
        sum += work(10);
        omp_unset_lock(&lock);
    }
#pragma omp parallel for schedule(dynamic) num_threads(3)
    for (int i = 0; i < 6; i++)
        __atomic_fetch_add(&sum, work(100), __ATOMIC_RELAXED);
#pragma omp parallel num_threads(3)
#pragma omp master
    {
        for (int i = 0; i < 5; i++) {
#pragma omp task
            __atomic_fetch_add(&sum, work(1000 * i), __ATOMIC_RELAXED);
        }
#pragma omp taskwait
    }
    omp_destroy_lock(&lock);
    return sum;
}

int main(void)
{
    printf("%ld\n", run_regions());
    return 0;
}
