/* Pictures of paper traces, read back pixel by pixel. labels: threads */
#include "export/lanes.h"
#include "export/png.h"
#include "support/paper.h"
#include "support/support.h"
#include <png.h>
#include <stdlib.h>

typedef struct image {
    int width;
    int height;
    rks_colour *pixels;
} image;

static image picture_of(paper *p, const char *options)
{
    rks_context *ctx = test_context(options);
    rks_trace *trace = paper_trace(p, ctx);
    assert_ok(rks_export_png(ctx, trace, test_path("out.png"), &test_err));
    rks_trace_close(trace);
    png_image file = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&file, test_path("out.png")));
    file.format = PNG_FORMAT_RGB;
    image read = {(int)file.width, (int)file.height,
                  calloc((size_t)file.width * file.height, sizeof(rks_colour))};
    assert_true(png_image_finish_read(&file, NULL, read.pixels, 0, NULL));
    return read;
}

static bool is_near(rks_colour a, rks_colour b)
{
    return abs(a.red - b.red) + abs(a.green - b.green) + abs(a.blue - b.blue) <= 9;
}

/* The mean place of the pixels of a colour, and their share of the picture. */
typedef struct patch {
    double x;
    double y;
    double share;
} patch;

static patch patch_of(const image *in, rks_colour colour)
{
    patch sum = {0};
    for (int y = 0; y < in->height; y++)
        for (int x = 0; x < in->width; x++)
            if (is_near(in->pixels[y * in->width + x], colour))
                sum = (patch){sum.x + x, sum.y + y, sum.share + 1};
    double count = RKS_MAX(sum.share, 1);
    return (patch){sum.x / count / in->width, sum.y / count / in->height,
                   sum.share / in->width / in->height};
}

static rks_colour mixed(double mpi)
{
    rks_colour a = rks_group_colours[RKS_GROUP_COMPUTE];
    rks_colour b = rks_group_colours[RKS_GROUP_MPI_P2P];
    return (rks_colour){(uint8_t)(a.red + (b.red - a.red) * mpi),
                        (uint8_t)(a.green + (b.green - a.green) * mpi),
                        (uint8_t)(a.blue + (b.blue - a.blue) * mpi)};
}

/* The last rank waits in the last quarter of the run. */
static paper *late_wait(void)
{
    paper *p = paper_open(2);
    paper_call(p, 0, "work \xff\n with a name that is not UTF-8", 0, 400);
    paper_call(p, 1, "work", 0, 300);
    paper_call(p, 1, "MPI_Wait", 300, 400);
    return p;
}

static void calls_lie_at_their_rank_and_time(void **state)
{
    (void)state;
    image drawn = picture_of(late_wait(), "width=800 height=600");
    assert_int_equal(drawn.width, 800);
    assert_int_equal(drawn.height, 600);
    patch wait = patch_of(&drawn, mixed(1));
    assert_near(wait.share / patch_of(&drawn, mixed(0)).share, 1 / 7.0, 0.005);
    assert_true(wait.x > 0.8 && wait.y > 0.65);
    assert_true(patch_of(&drawn, (rks_colour){0x5D, 0x68, 0x79}).share > 0.001); /* the axes */
    free(drawn.pixels);
}

static void the_scope_fills_the_picture(void **state)
{
    (void)state;
    image drawn = picture_of(late_wait(), "width=800 height=600 ranks=1 begin=200ms");
    assert_near(patch_of(&drawn, mixed(1)).share / patch_of(&drawn, mixed(0)).share, 1, 0.02);
    free(drawn.pixels);
}

static void calls_shorter_than_a_pixel_still_count(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    for (uint64_t time = 0; time < 300000; time += 5) {
        paper_call(p, 0, "work", time, time + 2);
        paper_call(p, 0, "MPI_Test", time + 2, time + 5);
    }
    image drawn = picture_of(p, "width=400 height=400");
    assert_true(patch_of(&drawn, mixed(0.6)).share > 0.6);
    free(drawn.pixels);
}

static void ranks_thinner_than_a_pixel_still_count(void **state)
{
    (void)state;
    paper *p = paper_open(4000);
    for (uint32_t rank = 0; rank < 4000; rank++)
        paper_call(p, rank, rank % 4 ? "work" : "MPI_Wait", 0, 10);
    image drawn = picture_of(p, "workers=3");
    assert_true(patch_of(&drawn, mixed(0.25)).share > 0.7);
    free(drawn.pixels);
}

static void a_trace_without_events_has_a_picture(void **state)
{
    (void)state;
    image drawn = picture_of(paper_open(1), "");
    assert_true(patch_of(&drawn, mixed(0)).share < 0.001);
    free(drawn.pixels);
}

static void wrong_options_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"begin=1s", "has events from"},
                                           {"width=10", "--width"}};
    for (size_t i = 0; i < RKS_COUNT(cases); i++) {
        rks_context *ctx = test_context(cases[i][0]);
        rks_trace *trace = paper_trace(late_wait(), ctx);
        assert_fails(rks_export_png(ctx, trace, test_path("no.png"), &test_err), RKS_ERR_USAGE,
                     cases[i][1]);
        rks_trace_close(trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_lie_at_their_rank_and_time),
        cmocka_unit_test(the_scope_fills_the_picture),
        cmocka_unit_test(calls_shorter_than_a_pixel_still_count),
        cmocka_unit_test(ranks_thinner_than_a_pixel_still_count),
        cmocka_unit_test(a_trace_without_events_has_a_picture),
        cmocka_unit_test(wrong_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
