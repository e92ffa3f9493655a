/* Every cell of every level holds the exact time, and so every level sums to the profile. */
#include "ext/subject.h"
#include "formats/otf2/archive.h"
#include <stdlib.h>

enum { CELLS = 256, GROUPS = RKS_GROUP_LIMIT };

static const char *const columns[GROUPS] = {"idle", "p2p", "collective", "openmp", "io", "other"};

typedef struct level {
    const subject *known; /* NULL to check the sums alone */
    const rks_ext_root *root;
    uint64_t sums[GROUPS];
    uint64_t area; /* of the tiles, in ticks times rows, within the run */
    uint64_t end;
    bool has_coarser_tile;
} level;

static void expect_cells(const subject *known, uint32_t first, uint32_t end, uint64_t begin,
                         unsigned shift, uint64_t cells[CELLS][GROUPS])
{
    memset(cells, 0, sizeof(uint64_t[CELLS][GROUPS]));
    for (const subject_row *row = known->rows + first; row < known->rows + end; row++) {
        for (size_t i = 0; i < row->innermost.count; i++) {
            const span *stretch = &row->innermost.items[i];
            for (uint64_t cell = (RKS_MAX(stretch->begin, begin) - begin) >> shift;
                 cell < CELLS && begin + (cell << shift) < stretch->end; cell++)
                cells[cell][known->defs->regions[stretch->region].group] +=
                    overlap(stretch, begin + (cell << shift), begin + ((cell + 1) << shift));
        }
    }
}

static void check_tile(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    level *at = user;
    unsigned shift = (unsigned)rks_ext_scalar(tile, "time_shift");
    assert_true(shift >= at->root->time_shift);
    assert_int_equal(box->length, (uint64_t)CELLS << shift);
    at->has_coarser_tile |= shift > at->root->time_shift;
    at->area += (RKS_MIN(box->begin + box->length, at->end + 1) - box->begin) * box->count;
    rks_ext_values repeats = rks_ext_find(tile, "repeat");
    rks_ext_values values[GROUPS];
    for (size_t group = 0; group < GROUPS; group++)
        values[group] = rks_ext_find(tile, columns[group]);

    uint64_t run[GROUPS] = {0};
    uint64_t left = 0;
    uint32_t height = 1U << at->root->row_shift;
    for (uint32_t first = box->first; first < box->first + box->count; first += height) {
        uint32_t end = RKS_MIN(first + height, box->first + box->count);
        uint64_t expected[CELLS][GROUPS];
        if (at->known) expect_cells(at->known, first, end, box->begin, shift, expected);
        for (size_t cell = 0; cell < CELLS; cell++, left--) {
            for (size_t group = 0; left == 0 && group < GROUPS; group++)
                run[group] = rks_ext_next(&values[group]);
            if (left == 0) left = rks_ext_next(&repeats) + 1;
            uint64_t ticks[GROUPS] = {((uint64_t)(end - first) << shift) - run[0]};
            for (size_t group = 1; group < GROUPS; group++)
                ticks[RKS_GROUP_COMPUTE] -= ticks[group] = run[group];
            if (at->known && memcmp(ticks, expected[cell], sizeof ticks) != 0)
                fail_msg("cell %zu of row %u at shift %u differs", cell, first, shift);
            for (size_t group = 0; group < GROUPS; group++)
                at->sums[group] += ticks[group];
        }
    }
    assert_int_equal(left + repeats.left, 0);
}

static void add_profile(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    uint64_t *sums = user;
    rks_ext_values groups = rks_ext_find(tile, "group");
    rks_ext_values exclusive = rks_ext_find(tile, "exclusive");
    for (uint32_t i = 0; i < box->count; i++)
        sums[rks_ext_next(&groups)] += rks_ext_next(&exclusive);
}

static void check_levels(const rks_ext_file *file, const subject *known, unsigned top_row_shift)
{
    uint64_t profile[GROUPS] = {0};
    each_tile(file, rks_ext_root_of(file, "regions"), add_profile, profile);
    assert_true(profile[RKS_GROUP_COMPUTE] > 0 && profile[RKS_GROUP_MPI_P2P] > 0);
    bool has_coarser_tile = false;
    unsigned row_shift = 0;
    for (const rks_ext_root *root = file->roots.items; root < file->roots.items + file->roots.count;
         root++) {
        if (strcmp(root->name, "pyramid") == 0)
            row_shift = RKS_MAX(row_shift, root->row_shift);
        else if (strcmp(root->name, "overview") != 0)
            continue;
        level at = {.known = known, .root = root, .end = rks_ext_scalar(&file->directory, "end")};
        each_tile(file, root, check_tile, &at);
        assert_memory_equal(at.sums, profile, sizeof profile);
        assert_int_equal(at.area, (at.end + 1) * rks_ext_scalar(&file->directory, "rows"));
        has_coarser_tile |= at.has_coarser_tile;
    }
    assert_non_null(rks_ext_root_of(file, "overview"));
    assert_int_equal(row_shift, top_row_shift);
    assert_true(has_coarser_tile);
}

static void a_long_run_is_exact(void **state)
{
    (void)state;
    subject known = subject_open(3, 9000);
    check_levels(known.file, &known, 0);
    subject_close(&known);
}

static void a_wide_run_is_exact(void **state)
{
    (void)state;
    subject known = subject_open(521, 60);
    check_levels(known.file, &known, 2);
    subject_close(&known);
}

static void a_real_run_sums_to_its_profile(void **state)
{
    (void)state;
    rks_context *ctx = test_context("workers=2");
    rks_trace *trace;
    assert_ok(rks_otf2_open(ctx, test_shared_trace("grid576"), &trace, &test_err));
    rks_ext_file *file = saved_extensions(ctx, trace, "grid");
    check_levels(file, NULL, 2);
    assert_int_equal(rks_ext_scalar(&file->directory, "messages"), 92160);
    rks_ext_close(file);
    rks_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_run_is_exact),
        cmocka_unit_test(a_wide_run_is_exact),
        cmocka_unit_test(a_real_run_sums_to_its_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
