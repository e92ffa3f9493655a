/* labels: threads
 * Random programs, against a slow model that applies the definitions tick by tick. */
#include "base/array.h"
#include "explain.h"
#include <math.h>
#include <stdlib.h>

enum { RANKS = 6, STEPS = 2500, TICKS = 30000, FUNCTIONS = 16 };
enum { SEND = FUNCTIONS, RECV, BARRIER, REGIONS, WAITING = REGIONS };

struct wait {
    int waiter, causer;
    int since, begin, end;
    double passed_back;
};

struct model {
    paper *p;
    uint64_t seed;
    int now[RANKS];
    int met[RANKS][RANKS];
    int all_met;
    uint8_t doing[RANKS][TICKS];
    struct wait waits[STEPS * RANKS];
    int wait_count;
    double cost[RANKS][REGIONS];
};

static const char *name_of(int region)
{
    static const char *const calls[] = {"MPI_Send", "MPI_Recv", "MPI_Barrier"};
    static const char *functions[FUNCTIONS];
    if (region >= FUNCTIONS) return calls[region - FUNCTIONS];
    if (!functions[region]) functions[region] = test_format("f%d", region);
    return functions[region];
}

static int below(struct model *m, int limit)
{
    return (int)(test_random(&m->seed) % (uint64_t)limit);
}

static void spend(struct model *m, int rank, int region, int until)
{
    assert_true(until <= TICKS);
    while (m->now[rank] < until)
        m->doing[rank][m->now[rank]++] = (uint8_t)region;
}

static void wait_for(struct model *m, int waiter, int causer, int time, bool in_barrier)
{
    if (time <= m->now[waiter]) return;
    m->waits[m->wait_count++] = (struct wait){
        waiter, causer, in_barrier ? m->all_met : m->met[waiter][causer], m->now[waiter], time, 0};
    m->met[waiter][causer] = m->met[causer][waiter] = time;
    spend(m, waiter, WAITING, time);
}

static void compute(struct model *m, int rank)
{
    int region = below(m, FUNCTIONS);
    int until = m->now[rank] + 1 + below(m, 9);
    paper_call(m->p, rank, name_of(region), m->now[rank], until);
    spend(m, rank, region, until);
}

static void exchange(struct model *m, int sender, int receiver)
{
    int sent = m->now[sender];
    int posted = m->now[receiver];
    paper_send(m->p, sender, sent, sent + 1, receiver, 0, 8);
    spend(m, sender, SEND, sent + 1);
    wait_for(m, receiver, sender, sent, false);
    spend(m, receiver, RECV, m->now[receiver] + 1);
    paper_recv(m->p, receiver, posted, m->now[receiver], sender, 0, 8);
}

static void barrier(struct model *m)
{
    int last = 0;
    for (int rank = 1; rank < RANKS; rank++)
        if (m->now[rank] > m->now[last]) last = rank;
    int time = m->now[last];
    for (int rank = 0; rank < RANKS; rank++) {
        int end = time + 1 + below(m, 3);
        paper_collective(m->p, rank, name_of(BARRIER), OTF2_COLLECTIVE_OP_BARRIER, m->now[rank],
                         end, RKS_NONE, 0, 0);
        wait_for(m, rank, last, time, true);
        spend(m, rank, BARRIER, end);
    }
    m->all_met = time;
    for (int pair = 0; pair < RANKS * RANKS; pair++)
        m->met[pair / RANKS][pair % RANKS] = time;
}

/* A wait is made after all that it depends on, so the reverse order does for latest first. */
static void assign_costs(struct model *m)
{
    for (const struct wait *w = m->waits + m->wait_count; w-- > m->waits;) {
        int excess[REGIONS + 1] = {0};
        int own[REGIONS + 1] = {0};
        for (int tick = w->since; tick < w->end; tick++) {
            own[m->doing[w->causer][tick]]++;
            excess[m->doing[w->causer][tick]]++;
            if (m->doing[w->waiter][tick] != WAITING) excess[m->doing[w->waiter][tick]]--;
        }
        int surplus = 0;
        int busier_by = 0;
        int alone = 0;
        int waiter_slower = 0;
        for (int region = 0; region < REGIONS; region++) {
            surplus += RKS_MAX(excess[region], 0);
            busier_by += excess[region];
            if (excess[region] == own[region]) alone += own[region];
            if (own[region] && excess[region] < 0 && own[region] >= -excess[region] / 8)
                waiter_slower -= excess[region];
        }
        busier_by += RKS_MIN(alone, waiter_slower);
        int length = w->end - w->begin;
        int by_work = RKS_MIN(RKS_MAX(busier_by, 0), length);
        double per_tick = 1 + w->passed_back / length;
        for (int region = 0; region < REGIONS; region++)
            if (excess[region] > 0)
                m->cost[w->causer][region] += per_tick * by_work * excess[region] / surplus;
        for (struct wait *x = m->waits; x < w; x++)
            if (x->waiter == w->causer && x->begin >= w->since && x->end <= w->end)
                x->passed_back +=
                    per_tick * (length - by_work) * (x->end - x->begin) / excess[WAITING];
    }
}

static void check_critical_path(const struct model *m, json_object *json)
{
    int on_path[REGIONS] = {0};
    int rank = 0;
    for (int other = 1; other < RANKS; other++)
        if (m->now[other] > m->now[rank]) rank = other;
    for (int tick = m->now[rank]; tick-- > 0;) {
        for (const struct wait *w = m->waits; m->doing[rank][tick] == WAITING; w++) {
            if (w->waiter != rank || w->end != tick + 1) continue;
            rank = w->causer;
            w = m->waits - 1;
        }
        on_path[m->doing[rank][tick]]++;
    }
    for (int region = 0; region < REGIONS; region++)
        if (on_path[region])
            assert_ticks(item_with(json, "/critical_path", "region", name_of(region)), "/time_s",
                         on_path[region]);
}

static void check_costs(const struct model *m, json_object *json)
{
    double by_region[REGIONS] = {0};
    double all = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        double own = 0;
        for (int region = 0; region < REGIONS; region++) {
            own += m->cost[rank][region];
            by_region[region] += m->cost[rank][region];
        }
        assert_ticks(json, test_format("/by_rank/cost_s/%d", rank), own);
        all += own;
    }
    for (int region = 0; region < REGIONS; region++)
        if (by_region[region] > 0)
            assert_ticks(item_with(json, "/delay_costs", "region", name_of(region)), "/cost_s",
                         by_region[region]);
    assert_ticks(json, "/waiting_s", all);
    assert_ticks(json, "/unexplained_s", 0);
}

static void costs_and_path_follow_the_definitions(void **state)
{
    (void)state;
    for (int seed = 1; seed <= 6; seed++) {
        struct model *m = calloc(1, sizeof *m);
        m->p = paper_open(RANKS);
        m->seed = (uint64_t)seed;
        for (int step = 0; step < STEPS; step++) {
            int rank = below(m, RANKS);
            /* Ranks that are not neighbours seldom meet, which makes their stretches long. */
            int distance = below(m, 50) ? 1 : 1 + below(m, RANKS - 1);
            compute(m, below(m, RANKS));
            compute(m, rank);
            exchange(m, rank, (rank + distance) % RANKS);
            if (seed % 2 && below(m, 200) == 0) barrier(m);
        }
        assign_costs(m);
        json_object *json = explain(m->p, seed > 3 ? "workers=3" : "workers=1");
        check_costs(m, json);
        check_critical_path(m, json);
        free(m);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(costs_and_path_follow_the_definitions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
