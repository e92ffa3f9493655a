/* A picture in memory, with boxes and text. Whatever lies outside it is cut off. */
#ifndef RKS_EXPORT_CANVAS_H
#define RKS_EXPORT_CANVAS_H

#include "base/error.h"

typedef struct rks_colour {
    uint8_t red, green, blue;
} rks_colour;

typedef struct rks_canvas {
    int width;
    int height;
    rks_colour *pixels;
    struct rks_typeface *typeface;
    bool failed; /* memory was short; rks_canvas_save() reports it */
} rks_canvas;

typedef struct rks_pen {
    float size; /* of the em, in pixels */
    rks_colour colour;
} rks_pen;

/* It starts white. Release it also after a failure. */
rks_status rks_canvas_open(rks_canvas *canvas, int width, int height, rks_error *err);
void rks_canvas_release(rks_canvas *canvas);

void rks_canvas_fill(rks_canvas *canvas, int x, int y, int width, int height, rks_colour colour);
int rks_canvas_measure(const rks_canvas *canvas, rks_pen pen, const char *text);
/* Centres the text on the height `y`. If it is wider than `room` it ends in an ellipsis. Returns
 * the x of its end. */
int rks_canvas_write(rks_canvas *canvas, rks_pen pen, int x, int y, int room, const char *text);

rks_status rks_canvas_save(const rks_canvas *canvas, const char *path, rks_error *err);

#endif
