/* The layers that only the viewer reads, against values worked out the plain way. */
#include "ext/subject.h"
#include <stdlib.h>

enum { RANKS = 5, ROUNDS = 4000, METER_ROW = 2, DEBT = 1, PAIR = 0 };

static subject known;

#define COLUMN(name) rks_ext_values name = rks_ext_find(tile, #name)

static size_t visit(const char *layer, tile_fn *check, void *user)
{
    size_t tiles = each_tile(known.file, rks_ext_root_of(known.file, layer), check, user);
    assert_true(tiles > 0);
    return tiles;
}

static size_t visit_levels(const char *layer, tile_fn *check, void (*finish)(void *), void *user,
                           unsigned *time_shift)
{
    size_t levels = 0;
    for (size_t i = 0; i < known.file->roots.count; i++) {
        const rks_ext_root *root = &known.file->roots.items[i];
        if (strcmp(root->name, layer) != 0) continue;
        *time_shift = root->time_shift;
        each_tile(known.file, root, check, user);
        finish(user);
        levels++;
    }
    return levels;
}

static uint64_t time_of(const subject_row *row, size_t event)
{
    return row->events.times[event] - known.origin;
}

/* Whether something that began before `time` has not ended before it. */
static bool is_open(const span *call, uint64_t time)
{
    return call->begin < time && call->end >= time;
}

/* The gap between MPI calls that is open at `time`; empty if there is none. */
static span gap_at(const subject_row *row, uint64_t time)
{
    const span none = {time, time, 0};
    if (row->events.count == 0) return none;
    span gap = {time_of(row, 0), time_of(row, row->events.count - 1), 0};
    for (size_t i = 0; i < row->mpi.count; i++) {
        if (row->mpi.items[i].begin < time) gap.begin = row->mpi.items[i].end;
        if (row->mpi.items[i].begin >= time) gap.end = RKS_MIN(gap.end, row->mpi.items[i].begin);
    }
    return is_open(&gap, time) ? gap : none;
}

static void check_context(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    (void)user;
    COLUMN(began);
    COLUMN(ends);
    COLUMN(mpi_calls);
    COLUMN(waits);
    COLUMN(mpi_time);
    COLUMN(gap_began);
    COLUMN(gap_ends);
    uint64_t end = box->begin + box->length;
    for (uint32_t index = box->first; index < box->first + box->count; index++) {
        const subject_row *row = &known.rows[index];
        for (size_t i = 0; i < row->calls.count; i++) {
            const span *call = &row->calls.items[i];
            if (is_open(call, box->begin))
                assert_int_equal(rks_ext_next(&began), box->begin - call->begin);
            if (is_open(call, end)) assert_int_equal(rks_ext_next(&ends), call->end - end);
        }
        uint64_t before[3] = {0};
        for (size_t i = 0; i < row->mpi.count && row->mpi.items[i].begin < box->begin; i++) {
            before[0]++;
            before[1] += !strcmp(known.defs->regions[row->mpi.items[i].region].name, "MPI_Waitall");
            before[2] += overlap(&row->mpi.items[i], 0, box->begin);
        }
        assert_int_equal(rks_ext_next(&mpi_calls), before[0]);
        assert_int_equal(rks_ext_next(&waits), before[1]);
        assert_int_equal(rks_ext_next(&mpi_time), before[2]);
        assert_int_equal(rks_ext_next(&gap_began), box->begin - gap_at(row, box->begin).begin);
        assert_int_equal(rks_ext_next(&gap_ends), gap_at(row, end).end - end);
    }
    assert_int_equal(began.left + ends.left + gap_ends.left, 0);
}

static void context_completes_each_tile(void **state)
{
    (void)state;
    assert_true(visit("context", check_context, NULL) > 20);
}

static bool is_pair_sample(const subject_row *row, size_t event)
{
    if (row->events.kinds[event] != RKS_EVENT_METRIC) return false;
    const uint64_t *fields = row->events.fields.items + row->events.args[event];
    return fields[0] == PAIR && fields[1] == 2;
}

/* The counter "ticks" reads the time itself. */
static void check_samples(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    (void)user;
    COLUMN(count);
    COLUMN(time);
    COLUMN(metric);
    rks_ext_values ticks = rks_ext_find(tile, "value:0");
    for (uint32_t index = box->first; index < box->first + box->count; index++) {
        const subject_row *row = &known.rows[index];
        RKS_ARRAY(uint64_t) expected = {0};
        bool is_running = row->events.count && time_of(row, row->events.count - 1) >= box->begin;
        for (size_t i = 0; is_running && i < row->events.count; i++) {
            if (!is_pair_sample(row, i)) continue;
            bool is_after = time_of(row, i) >= box->begin + box->length;
            if (time_of(row, i) < box->begin) expected.count = 0;
            if (!is_after || expected.count)
                assert_true(rks_array_push(&expected, time_of(row, i)));
            if (is_after) break;
        }
        size_t found = 0;
        uint64_t now = box->begin;
        for (uint64_t left = rks_ext_next(&count); left > 0; left--) {
            now += rks_ext_next(&time);
            if (rks_ext_next(&metric) != PAIR) continue;
            assert_true(found < expected.count && now == expected.items[found++]);
            assert_int_equal(rks_ext_next(&ticks), now);
        }
        assert_int_equal(found, expected.count);
        free(expected.items);
    }
}

static void samples_bring_their_neighbours(void **state)
{
    (void)state;
    visit("samples", check_samples, NULL);
}

typedef struct series_level {
    unsigned shift;
    size_t next; /* the meter's first event that no entry has covered */
} series_level;

static void check_series(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    series_level *level = user;
    const subject_row *meter = &known.rows[METER_ROW];
    COLUMN(counter);
    COLUMN(time);
    COLUMN(last);
    COLUMN(least);
    COLUMN(most);
    while (box->first == METER_ROW && counter.left) {
        uint64_t at = rks_ext_next(&time);
        const uint64_t found[] = {rks_ext_next(&last), rks_ext_next(&least), rks_ext_next(&most)};
        assert_in_range(at, box->begin, box->begin + box->length - 1);
        if (rks_ext_next(&counter) != DEBT) continue;
        double expected[] = {0, 1e9, -1e9};
        for (; level->next < meter->events.count && time_of(meter, level->next) <= at;
             level->next++) {
            assert_int_equal(time_of(meter, level->next) >> level->shift, at >> level->shift);
            expected[0] =
                (double)(int64_t)meter->events.fields.items[meter->events.args[level->next] + 5];
            expected[1] = RKS_MIN(expected[1], expected[0]);
            expected[2] = RKS_MAX(expected[2], expected[0]);
        }
        assert_memory_equal(found, expected, sizeof found);
    }
}

static void finish_series(void *user)
{
    series_level *level = user;
    assert_int_equal(level->next, 8 * ROUNDS);
    level->next = 0;
}

static void series_keep_the_extremes(void **state)
{
    (void)state;
    series_level level = {0};
    assert_int_equal(visit_levels("series", check_series, finish_series, &level, &level.shift), 2);
}

static uint32_t row_of_rank(uint64_t rank)
{
    return (uint32_t)(rank ? rank + 2 : 0);
}

typedef struct traffic {
    uint64_t times[2][RANKS + 2][ROUNDS + 1]; /* of sends and of receives, by row and bytes */
    uint64_t count;
    uint64_t bytes;
    unsigned shift;
} traffic;

static void check_messages(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    traffic *all = user;
    COLUMN(sender);
    COLUMN(receiver);
    COLUMN(sent);
    COLUMN(flight);
    COLUMN(bytes);
    COLUMN(tag);
    for (; sender.left; all->count++) {
        uint64_t rows[] = {rks_ext_next(&sender), rks_ext_next(&receiver)};
        uint64_t size = rks_ext_next(&bytes);
        uint64_t times[] = {rks_ext_next(&sent), rks_ext_next(&flight)};
        times[1] += times[0];
        assert_int_equal(rows[1], row_of_rank(((rows[0] ? rows[0] - 2 : 0) + 1) % RANKS));
        assert_int_equal(rks_ext_next(&tag), (size - 1) % 3);
        for (size_t end = 0; end < 2; end++) {
            assert_int_equal(times[end], all->times[end][rows[end]][size]);
            assert_in_range(times[end], box->begin, box->begin + box->length - 1);
            assert_in_range(rows[end], box->first, box->first + box->count - 1);
        }
        all->bytes += size;
    }
}

static void check_flows(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    (void)box;
    traffic *all = user;
    COLUMN(sender);
    COLUMN(count);
    COLUMN(bytes);
    COLUMN(sent);
    while (sender.left) {
        const uint64_t *sends = all->times[0][rks_ext_next(&sender)];
        uint64_t mean = rks_ext_next(&sent);
        uint64_t within = 0;
        uint64_t sum = 0;
        for (size_t size = 1; size <= ROUNDS; size++) {
            if (sends[size] >> all->shift != mean >> all->shift) continue;
            within++;
            sum += sends[size];
        }
        assert_int_equal(rks_ext_next(&count), within);
        assert_true(within > 0 && mean == sum / within);
        all->count += within;
        all->bytes += rks_ext_next(&bytes);
    }
}

static void finish_traffic(void *user)
{
    traffic *all = user;
    assert_int_equal(all->count, RANKS * ROUNDS);
    assert_int_equal(all->bytes, RANKS * ROUNDS * (ROUNDS + 1) / 2);
    all->count = all->bytes = 0;
}

static void messages_and_flows_hold_all_traffic(void **state)
{
    (void)state;
    static traffic all;
    for (size_t row = 0; row < RANKS + 2; row++) {
        const rks_events *events = &known.rows[row].events;
        for (size_t i = 0; i < events->count; i++)
            if (events->kinds[i] == RKS_EVENT_MPI_SEND || events->kinds[i] == RKS_EVENT_MPI_RECV)
                all.times[events->kinds[i] == RKS_EVENT_MPI_RECV][row]
                         [events->fields.items[events->args[i] + 3]] = time_of(&known.rows[row], i);
    }
    visit("messages", check_messages, &all);
    finish_traffic(&all);
    assert_true(visit_levels("flows", check_flows, finish_traffic, &all, &all.shift) > 0);
}

static void check_usage(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    (void)user;
    (void)box;
    COLUMN(region);
    COLUMN(begin);
    COLUMN(length);
    COLUMN(calls);
    COLUMN(exclusive);
    COLUMN(last_row);
    while (region.left) {
        uint64_t index = rks_ext_next(&region);
        uint64_t from = rks_ext_next(&begin);
        uint64_t to = from + rks_ext_next(&length);
        const uint64_t found[] = {rks_ext_next(&exclusive), rks_ext_next(&calls),
                                  rks_ext_next(&last_row)};
        uint64_t expected[3] = {0};
        for (uint32_t row = 0; row < RANKS + 2; row++) {
            const subject_row *own = &known.rows[row];
            for (size_t i = 0; i < own->innermost.count; i++)
                if (own->innermost.items[i].region == index)
                    expected[0] += overlap(&own->innermost.items[i], from, to);
            for (size_t i = 0; i < own->calls.count; i++) {
                const span *call = &own->calls.items[i];
                if (call->region != index || call->begin < from || call->begin >= to) continue;
                expected[1]++;
                expected[2] = row;
            }
        }
        /* A task that is resumed looks like a call here, but is none. */
        bool is_task = !strcmp(known.defs->regions[index].name, "!$omp task");
        assert_memory_equal(found, expected, is_task ? sizeof found[0] : sizeof found);
    }
}

static void usage_is_the_profile_of_each_period(void **state)
{
    (void)state;
    visit("usage", check_usage, NULL);
}

/* Per row, the positions among its MPI calls of those that a list counts. */
typedef struct counted {
    RKS_ARRAY(size_t) rows[RANKS + 2];
    uint64_t unseen;
} counted;

static void check_ordinals(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    counted *calls = user;
    static const char *const measures[] = {"enter", "leave", "duration", "gap"};
    for (size_t measure = 0; measure < RKS_COUNT(measures); measure++) {
        COLUMN(rows);
        rks_ext_values least = rks_ext_find(tile, test_format("%s.least", measures[measure]));
        rks_ext_values mean = rks_ext_find(tile, test_format("%s.mean", measures[measure]));
        rks_ext_values most = rks_ext_find(tile, test_format("%s.most", measures[measure]));
        for (size_t k = box->first; k < box->first + box->count; k++) {
            uint64_t range[] = {UINT64_MAX, 0};
            uint64_t sum = 0;
            uint64_t count = 0;
            for (const subject_row *row = known.rows; row < known.rows + RANKS + 2; row++) {
                if (k >= calls->rows[row - known.rows].count) continue;
                size_t position = calls->rows[row - known.rows].items[k];
                const span *call = &row->mpi.items[position];
                const uint64_t values[] = {call->begin, call->end, call->end - call->begin,
                                           call->begin -
                                               (position ? call[-1].end : time_of(row, 0))};
                range[0] = RKS_MIN(range[0], values[measure]);
                range[1] = RKS_MAX(range[1], values[measure]);
                sum += values[measure];
                count++;
            }
            assert_int_equal(rks_ext_next(&rows), count);
            assert_int_equal(rks_ext_next(&least), range[0]);
            assert_true(count > 0 && rks_ext_next(&mean) == sum / count);
            assert_int_equal(rks_ext_next(&most), range[1]);
            calls->unseen -= measure == 0 ? count : 0;
        }
    }
}

static void ordinals_describe_each_column_of_calls(void **state)
{
    (void)state;
    for (int only_waits = 0; only_waits < 2; only_waits++) {
        counted calls = {0};
        for (size_t row = 0; row < RANKS + 2; row++) {
            for (size_t i = 0; i < known.rows[row].mpi.count; i++) {
                const char *name = known.defs->regions[known.rows[row].mpi.items[i].region].name;
                if (only_waits && strcmp(name, "MPI_Waitall") != 0) continue;
                assert_true(rks_array_push(&calls.rows[row], i));
                calls.unseen++;
            }
        }
        visit(only_waits ? "iterations" : "ordinals", check_ordinals, &calls);
        assert_int_equal(calls.unseen, 0);
        for (size_t row = 0; row < RANKS + 2; row++)
            free(calls.rows[row].items);
    }
}

static void check_quantiles(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    COLUMN(duration);
    for (uint32_t region = box->first; region < box->first + box->count; region++) {
        uint64_t quantiles[RKS_EXT_QUANTILES];
        rks_ext_next_many(&duration, quantiles, RKS_EXT_QUANTILES);
        if (strcmp(known.defs->regions[region].name, "solve") != 0) continue;
        double shorter[RKS_EXT_QUANTILES] = {0};
        double at_most[RKS_EXT_QUANTILES] = {0};
        double calls = 0;
        for (const subject_row *row = known.rows; row < known.rows + RANKS + 2; row++) {
            for (size_t i = 0; i < row->calls.count; i++) {
                const span *call = &row->calls.items[i];
                calls += call->region == region;
                for (size_t q = 0; call->region == region && q < RKS_EXT_QUANTILES; q++) {
                    shorter[q] += call->end - call->begin < quantiles[q];
                    at_most[q] += call->end - call->begin <= quantiles[q];
                }
            }
        }
        for (size_t q = 0; q < RKS_EXT_QUANTILES; q++) {
            assert_true(shorter[q] < at_most[q]);
            assert_true(shorter[q] / calls < (double)q / 32 + 0.06);
            assert_true(at_most[q] / calls > (double)q / 32 - 0.06);
        }
        *(bool *)user = shorter[0] == 0 && at_most[32] == calls;
    }
}

static void quantiles_are_close_and_their_ends_exact(void **state)
{
    (void)state;
    bool ends_are_exact = false;
    visit("quantiles", check_quantiles, &ends_are_exact);
    assert_true(ends_are_exact);
}

static int set_up(void **state)
{
    (void)state;
    known = subject_open(RANKS, ROUNDS);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    subject_close(&known);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_completes_each_tile),
        cmocka_unit_test(samples_bring_their_neighbours),
        cmocka_unit_test(series_keep_the_extremes),
        cmocka_unit_test(messages_and_flows_hold_all_traffic),
        cmocka_unit_test(usage_is_the_profile_of_each_period),
        cmocka_unit_test(ordinals_describe_each_column_of_calls),
        cmocka_unit_test(quantiles_are_close_and_their_ends_exact),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
