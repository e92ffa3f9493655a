/* Events that make no sense, as a damaged trace has, must still give figures that add up. */
#include "base/array.h"
#include "explain.h"

enum { RANKS = 3, LOCATIONS = 5, EVENTS = 400, ROUNDS = 60 };

static uint64_t seed;

static uint64_t below(uint64_t limit)
{
    return test_random(&seed) % limit;
}

/* Mostly events that bear on waiting, with small values so that they find partners. */
static void add_event(paper *p, uint32_t location, uint64_t time)
{
    static const uint8_t kinds[] = {
        RKS_EVENT_MPI_SEND,
        RKS_EVENT_MPI_RECV,
        RKS_EVENT_MPI_ISEND,
        RKS_EVENT_MPI_IRECV,
        RKS_EVENT_MPI_ISEND_COMPLETE,
        RKS_EVENT_MPI_IRECV_REQUEST,
        RKS_EVENT_MPI_REQUEST_CANCELLED,
        RKS_EVENT_MPI_COLLECTIVE_BEGIN,
        RKS_EVENT_MPI_COLLECTIVE_END,
        RKS_EVENT_THREAD_FORK,
        RKS_EVENT_THREAD_TEAM_BEGIN,
        RKS_EVENT_THREAD_TEAM_END,
        RKS_EVENT_THREAD_TASK_SWITCH,
        RKS_EVENT_BUFFER_FLUSH,
        RKS_EVENT_MEASUREMENT_ON_OFF,
        RKS_EVENT_RMA_PUT,
        RKS_EVENT_RMA_COLLECTIVE_END,
        RKS_EVENT_RMA_GROUP_SYNC,
        RKS_EVENT_RMA_REQUEST_LOCK,
        RKS_EVENT_RMA_RELEASE_LOCK,
        RKS_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST,
        RKS_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE,
        RKS_EVENT_THREAD_ACQUIRE_LOCK,
        RKS_EVENT_THREAD_RELEASE_LOCK,
        RKS_EVENT_IO_OPERATION_BEGIN,
        RKS_EVENT_IO_OPERATION_COMPLETE,
        RKS_EVENT_CALLING_CONTEXT_SAMPLE,
    };
    uint8_t kind = kinds[below(2) ? below(2) : below(RKS_COUNT(kinds))];
    const rks_layout *layout = &rks_event_layouts[kind];
    uint64_t fields[RKS_MOST_FIELDS] = {0};
    for (int i = 0; i < layout->count; i++) {
        if (layout->types[i] == RKS_TYPE_COMM)
            fields[i] = below(9) ? below(2) : RKS_NONE;
        else if (layout->types[i] == RKS_TYPE_RMA_WIN || layout->types[i] == RKS_TYPE_GROUP)
            fields[i] = below(9) ? 0 : RKS_NONE;
        else if (rks_type_is_reference(layout->types[i]))
            fields[i] = RKS_NONE;
        else if (layout->types[i] == RKS_TYPE_TIME)
            fields[i] = time + below(9) - 2;
        else if (layout->types[i] == RKS_TYPE_COLLECTIVE_OP)
            fields[i] = below(4) ? seed % 16 / 8 * OTF2_COLLECTIVE_OP_ALLREDUCE : below(256);
        else
            fields[i] = below(30) ? below(RANKS) : UINT32_MAX;
    }
    paper_event(p, location, time, kind, fields);
}

static paper *garbage(uint64_t longest_step)
{
    static const char *const regions[] = {
        "MPI_Recv",       "MPI_Waitall",        "MPI_Send",         "compute",
        "!$omp barrier",  "MPI_Test",           "MPI_Probe",        "MPI_Mrecv",
        "MPI_Sendrecv",   "MPI_Ibarrier",       "MPI_Alltoallv",    "MPI_Win_fence",
        "MPI_Win_post",   "MPI_Win_start",      "MPI_Win_complete", "MPI_Win_wait",
        "MPI_Win_lock",   "MPI_Win_unlock",     "!$omp critical",   "!$omp task",
        "!$omp taskwait", "pthread_mutex_lock", "pthread_join",     "fwrite",
        "MPI_Init",       "MPI_Finalize"};
    paper *p = paper_open(RANKS);
    while (paper_thread(p, 0, OTF2_LOCATION_TYPE_CPU_THREAD) < LOCATIONS - 1)
        continue;
    rks_define_world(paper_defs(p), OTF2_PARADIGM_OPENMP, (uint32_t[]){0, 3, 4}, 3);
    rks_define(paper_defs(p), RKS_DEF_RMA_WIN, (const uint64_t[]){RKS_NONE, PAPER_WORLD, 0});
    for (uint32_t location = 0; location < LOCATIONS; location++) {
        const char *open = regions[0];
        uint64_t time = 0;
        for (uint64_t left = below(8) ? EVENTS : below(3); left; left--) {
            time += below(longest_step);
            if (below(3)) {
                add_event(p, location, time);
                continue;
            }
            if (below(20)) paper_leave(p, location, open, time);
            open = regions[below(RKS_COUNT(regions) - (below(20) ? 2 : 0))];
            paper_enter(p, location, open, time);
        }
    }
    return p;
}

static void nonsense_still_adds_up(void **state)
{
    (void)state;
    static const char *const options[] = {"", "ranks=1", "begin=0.1", "align-clocks"};
    const uint64_t steps[] = {2, 9, (uint64_t)1 << 50};
    double all_waiting = 0;
    for (int round = 0; round < ROUNDS; round++) {
        seed = (uint64_t)round + 1;
        json_object *json = explain(garbage(steps[round % 3]), options[round % 4]);
        double waiting = number_at(json, "/waiting_s");
        double duration = number_at(json, "/duration_s");
        assert_near(number_at(json, "/explained_s") + number_at(json, "/unexplained_s"), waiting,
                    1e-9 * waiting);
        assert_near(number_at(json, "/time_s/waiting"), waiting, 1e-9 * waiting);
        assert_true(number_at(json, "/total_s") <= LOCATIONS * duration * (1 + 1e-9));
        double path = 0;
        for (size_t i = 0; i < json_object_array_length(test_at(json, "/critical_path")); i++)
            path += number_at(json, test_format("/critical_path/%zu/time_s", i));
        assert_near(path, duration, 1e-9 * duration);
        all_waiting += waiting;
    }
    assert_true(all_waiting > 0);
}

static void nonsense_gives_the_same_figures_on_any_threads(void **state)
{
    (void)state;
    for (uint64_t round = 1; round <= ROUNDS / 4; round++) {
        seed = round;
        const char *alone = json_object_get_string(explain(garbage(3), "workers=1 raw-clocks"));
        seed = round;
        assert_string_equal(json_object_get_string(explain(garbage(3), "workers=4 raw-clocks")),
                            alone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nonsense_still_adds_up),
        cmocka_unit_test(nonsense_gives_the_same_figures_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
