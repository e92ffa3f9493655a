#include "export/canvas.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/output.h"
#include "base/text.h"
#include <math.h>
#include <png.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static void *glyph_alloc(size_t size, struct rks_typeface *typeface);

/* stb_truetype does not check all of its allocations, so it is compiled here with ones that jump
 * out of the glyph when they fail. */
#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_malloc(size, user) glyph_alloc(size, user)
#define STBTT_free(memory, user) ((void)(memory), (void)(user))
#include <stb_truetype.h>

enum { ELLIPSIS = 0x2026, LONGEST_TEXT = 1000 };

__asm__(".pushsection .rodata\n"
        ".hidden rks_font\n"
        "rks_font: .incbin \"" RKS_FONT_FILE "\"\n"
        ".popsection");
extern const unsigned char rks_font[] __attribute__((visibility("hidden")));

struct rks_typeface {
    stbtt_fontinfo font;
    rks_arena glyph_memory;
    jmp_buf out_of_memory;
};

static void *glyph_alloc(size_t size, struct rks_typeface *typeface)
{
    void *memory = rks_arena_alloc(&typeface->glyph_memory, size + 1, 1);
    if (!memory) longjmp(typeface->out_of_memory, 1);
    return memory;
}

rks_status rks_canvas_open(rks_canvas *canvas, int width, int height, rks_error *err)
{
    size_t size = (size_t)width * (size_t)height * sizeof(rks_colour);
    *canvas = (rks_canvas){width, height, malloc(size), calloc(1, sizeof *canvas->typeface), false};
    if (!canvas->pixels || !canvas->typeface) return rks_fail_memory(err);
    memset(canvas->pixels, UINT8_MAX, size);
    canvas->typeface->font.userdata = canvas->typeface;
    if (stbtt_InitFont(&canvas->typeface->font, rks_font, 0)) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT, "the built-in font is not TrueType; rebuild rankscope");
}

void rks_canvas_release(rks_canvas *canvas)
{
    free(canvas->pixels);
    free(canvas->typeface);
}

static uint8_t mix(uint8_t below, uint8_t above, int cover)
{
    return (uint8_t)(below + (above - below) * cover / UINT8_MAX);
}

static void blend(rks_canvas *canvas, int x, int y, rks_colour colour, int cover)
{
    if (x < 0 || y < 0 || x >= canvas->width || y >= canvas->height) return;
    rks_colour *pixel = &canvas->pixels[(size_t)y * (size_t)canvas->width + (size_t)x];
    *pixel =
        (rks_colour){mix(pixel->red, colour.red, cover), mix(pixel->green, colour.green, cover),
                     mix(pixel->blue, colour.blue, cover)};
}

void rks_canvas_fill(rks_canvas *canvas, int x, int y, int width, int height, rks_colour colour)
{
    for (int row = y; row < y + height; row++)
        for (int column = x; column < x + width; column++)
            blend(canvas, column, row, colour, UINT8_MAX);
}

static int next_letter(const char **text)
{
    uint32_t letter = rks_text_next(text);
    return letter < ' ' ? ' ' : (int)letter;
}

static float advance_of(const stbtt_fontinfo *font, rks_pen pen, int letter)
{
    int advance;
    stbtt_GetCodepointHMetrics(font, letter, &advance, NULL);
    return (float)advance * stbtt_ScaleForMappingEmToPixels(font, pen.size);
}

int rks_canvas_measure(const rks_canvas *canvas, rks_pen pen, const char *text)
{
    float width = 0;
    for (int count = 0; *text && count < LONGEST_TEXT; count++)
        width += advance_of(&canvas->typeface->font, pen, next_letter(&text));
    return (int)ceilf(width);
}

static void draw_glyph(rks_canvas *canvas, rks_pen pen, float x, int baseline, int letter)
{
    const stbtt_fontinfo *font = &canvas->typeface->font;
    float scale = stbtt_ScaleForMappingEmToPixels(font, pen.size);
    int width = 0;
    int height = 0;
    int left = 0;
    int top = 0;
    const unsigned char *covers = stbtt_GetCodepointBitmapSubpixel(
        font, scale, scale, x - floorf(x), 0, letter, &width, &height, &left, &top);
    for (int row = 0; covers && row < height; row++)
        for (int column = 0; column < width; column++)
            blend(canvas, (int)floorf(x) + left + column, baseline + top + row, pen.colour,
                  covers[row * width + column]);
}

static void draw_letter(rks_canvas *canvas, rks_pen pen, float x, int baseline, int letter)
{
    if (setjmp(canvas->typeface->out_of_memory) == 0)
        draw_glyph(canvas, pen, x, baseline, letter);
    else
        canvas->failed = true;
}

int rks_canvas_write(rks_canvas *canvas, rks_pen pen, int x, int y, int room, const char *text)
{
    const stbtt_fontinfo *font = &canvas->typeface->font;
    int baseline = y + (int)lroundf(pen.size * 0.36F);
    bool is_cut = rks_canvas_measure(canvas, pen, text) > room;
    float last = (float)(x + room) - advance_of(font, pen, ELLIPSIS);
    float at = (float)x;
    for (int count = 0; *text && count < LONGEST_TEXT; count++) {
        int letter = next_letter(&text);
        if (is_cut && at + advance_of(font, pen, letter) > last) {
            letter = ELLIPSIS;
            text = "";
        }
        draw_letter(canvas, pen, at, baseline, letter);
        at += advance_of(font, pen, letter);
    }
    rks_arena_release(&canvas->typeface->glyph_memory);
    canvas->typeface->glyph_memory = (rks_arena){0};
    return (int)ceilf(at);
}

rks_status rks_canvas_save(const rks_canvas *canvas, const char *path, rks_error *err)
{
    if (canvas->failed) return rks_fail_memory(err);
    rks_output *output;
    RKS_TRY(rks_output_begin(path, &output, err));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    rks_status status =
        png_image_write_to_stdio(&image, rks_output_stream(output), 0, canvas->pixels, 0, NULL)
            ? rks_output_commit(output, err)
            : rks_fail(err, RKS_ERR_IO, "%s: cannot write (%s); is the disk or the memory full?",
                       path, image.message);
    rks_output_close(output);
    return status;
}
