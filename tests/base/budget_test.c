/* The account of memory. */
#include "base/store.h"
#include "support/support.h"
#include <string.h>

enum { MIB = 1 << 20 };

static void needs_shrink_the_shares(void **state)
{
    (void)state;
    rks_context *ctx = test_context("memory=108M");
    rks_reservation tables = {0};
    assert_int_equal(rks_budget_share(ctx, RKS_USE_WHOLE_JOB), 100 * MIB);
    assert_ok(rks_reserve(ctx, &tables, 20 * MIB, "run", "its tables", &test_err));
    assert_ok(rks_reserve(ctx, &tables, 60 * MIB, "run", "its tables", &test_err));
    assert_int_equal(rks_budget_share(ctx, RKS_USE_HALF_JOB), 20 * MIB);
    assert_fails(rks_reserve(ctx, &tables, 99 * MIB, "run", "its tables", &test_err), RKS_ERR_LIMIT,
                 "run: its tables take 99");
    assert_fails(rks_budget_check(ctx, 41 * MIB, "run", "its rows", &test_err), RKS_ERR_LIMIT,
                 "at least --memory 110M");
    rks_reservation_release(&tables);
    assert_int_equal(rks_budget_share(ctx, RKS_USE_WHOLE_JOB), 100 * MIB);
}

static void stores_spill_once_the_budget_is_spent(void **state)
{
    (void)state;
    rks_context *ctx = test_context("memory=24M");
    rks_context *copy;
    rks_store *stores[2];
    rks_place place;
    assert_ok(rks_context_copy(ctx, &copy, &test_err));
    assert_ok(rks_store_open(ctx, 16 * MIB, &stores[0], &test_err));
    assert_ok(rks_store_open(copy, 16 * MIB, &stores[1], &test_err));
    for (int i = 0; i < 32; i++)
        assert_ok(rks_store_reserve(stores[i / 16], MIB, &place, &test_err));
    assert_int_equal(rks_store_spilled(stores[0]), 0);
    assert_int_equal(rks_store_spilled(stores[1]), 16 * MIB);
    rks_store_close(stores[0]);
    assert_ok(rks_store_reserve(stores[1], MIB, &place, &test_err));
    assert_non_null(rks_store_address(stores[1], place));
    rks_context_close(copy);
    rks_store_close(stores[1]);
}

/* Fills a store, and returns the first byte that it had before, which is 0 on a fresh page. */
static uint8_t use_store(rks_context *ctx, size_t size)
{
    rks_store *store;
    rks_place place;
    assert_ok(rks_store_open(ctx, size, &store, &test_err));
    assert_ok(rks_store_reserve(store, size, &place, &test_err));
    uint8_t *bytes = rks_store_address(store, place);
    uint8_t before = bytes[0];
    memset(bytes, 7, size);
    rks_store_close(store);
    return before;
}

static void kept_pages_are_used_again_until_their_room_is_needed(void **state)
{
    (void)state;
    rks_context *ctx = test_context("memory=40M");
    rks_reservation tables = {0};
    rks_budget_keep_pages(ctx);
    assert_int_equal(use_store(ctx, 8 * MIB), 0);
    assert_int_equal(use_store(ctx, 2 * MIB), 7);
    assert_int_equal(use_store(ctx, 6 * MIB), 7);
    assert_ok(rks_reserve(ctx, &tables, 28 * MIB, "run", "its tables", &test_err));
    rks_reservation_release(&tables);
    assert_int_equal(use_store(ctx, 6 * MIB), 0);
    rks_budget_drop_pages(ctx);
    assert_int_equal(use_store(ctx, 2 * MIB), 0);
    assert_int_equal(use_store(ctx, 2 * MIB), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(needs_shrink_the_shares),
        cmocka_unit_test(stores_spill_once_the_budget_is_spent),
        cmocka_unit_test(kept_pages_are_used_again_until_their_room_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
