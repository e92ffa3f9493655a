#include "support/support.h"

#include "base/map.h"
#include <string.h>

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    enum { KEYS = 300 };
    uint32_t expected[KEYS];
    memset(expected, 0xFF, sizeof expected);
    rks_map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 20000; step++) {
        uint64_t key = test_random(&seed) % KEYS;
        expected[key] = test_random(&seed) % 3 ? step : RKS_NONE;
        if (expected[key] == RKS_NONE)
            rks_map_remove(&map, key << 40);
        else
            assert_true(rks_map_put(&map, key << 40, step));
        size_t count = 0;
        for (uint64_t other = 0; step % 50 == 0 && other < KEYS; other++) {
            assert_int_equal(rks_map_get(&map, other << 40), expected[other]);
            count += expected[other] != RKS_NONE;
        }
        if (step % 50 == 0) assert_int_equal(map.count, count);
    }
    rks_map_release(&map);
}

static void names_are_numbered_by_first_use(void **state)
{
    (void)state;
    rks_names names = {0};
    assert_int_equal(rks_names_find(&names, "main", 4), RKS_NONE);
    assert_int_equal(rks_names_add(&names, "main loop", 4), 0);
    assert_int_equal(rks_names_add(&names, "", 0), 1);
    assert_int_equal(rks_names_add(&names, "main loop", 9), 2);
    assert_int_equal(rks_names_add(&names, "main", 4), 0);
    assert_string_equal(names.texts.items[0], "main");
    rks_names_release(&names);
}

static void arena_gives_zeroed_aligned_memory(void **state)
{
    (void)state;
    rks_arena arena = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 500; i++) {
        size_t size = 1 + test_random(&seed) % (i % 20 ? 100 : 100000);
        assert_string_equal(rks_arena_text(&arena, "odd one", 3), "odd");
        uint8_t *bytes = rks_arena_alloc(&arena, size, 1);
        assert_int_equal((uintptr_t)bytes % _Alignof(max_align_t), 0);
        assert_int_equal(bytes[0] | bytes[size - 1], 0);
        memset(bytes, 1, size);
    }
    assert_null(rks_arena_alloc(&arena, SIZE_MAX / 2, 4));
    rks_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(names_are_numbered_by_first_use),
        cmocka_unit_test(arena_gives_zeroed_aligned_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
