/* labels: threads */
#include "base/parallel.h"
#include "base/store.h"
#include "support/support.h"
#include <string.h>

enum { CHUNKS = 300, CHUNK_SIZE = 1001 };

struct shelf {
    rks_store *store;
    rks_place places[CHUNKS];
};

static rks_status put_chunk(void *job, size_t task, unsigned worker, rks_error *err)
{
    (void)worker;
    struct shelf *shelf = job;
    uint8_t bytes[CHUNK_SIZE];
    memset(bytes, (int)task, sizeof bytes);
    RKS_TRY(rks_store_put(shelf->store, bytes, sizeof bytes, &shelf->places[task], err));
    return rks_store_write(shelf->store, shelf->places[task] + 7, "!", 1, err);
}

static void test_chunks_come_back_from_memory_and_file(void **state)
{
    (void)state;
    rks_context *ctx = test_context("");
    struct shelf shelf;
    assert_ok(rks_store_open(ctx, 102400, &shelf.store, &test_err));
    assert_ok(rks_parallel(ctx, 4, CHUNKS, put_chunk, &shelf, &test_err));
    size_t resident = 0;
    for (size_t task = 0; task < CHUNKS; task++) {
        uint8_t scratch[2];
        const void *view = NULL;
        assert_ok(
            rks_store_view(shelf.store, shelf.places[task] + 6, 2, scratch, &view, &test_err));
        assert_memory_equal(view, ((uint8_t[]){(uint8_t)task, '!'}), 2);
        resident += view != scratch;
    }
    assert_int_equal(resident, 101);
    assert_int_equal(rks_store_spilled(shelf.store), (CHUNKS - resident) * CHUNK_SIZE);
    rks_store_close(shelf.store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_chunks_come_back_from_memory_and_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
