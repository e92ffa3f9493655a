#include "terminal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double redraw_seconds = 0.1;
static const double first_draw_seconds = 0.25;

static struct {
    double stage_began;
    double next_draw;
    atomic_bool visible;
} bar;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool is_capable_terminal(FILE *stream)
{
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

bool cli_uses_colour(FILE *stream)
{
    const char *refused = getenv("NO_COLOR");
    return is_capable_terminal(stream) && !(refused && *refused);
}

void cli_clear_progress(void)
{
    if (bar.visible) fputs("\r\033[K", stderr);
    bar.visible = false;
}

void cli_say(const char *label, const char *message)
{
    cli_clear_progress();
    char plain[2048];
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)message; *at && length + 1 < sizeof plain;
         at++) {
        bool high_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        plain[length++] = (char)(*at < ' ' || *at == 0x7F || high_control ? '?' : *at);
        at += high_control;
    }
    plain[length] = '\0';
    fprintf(stderr,
            cli_uses_colour(stderr) ? "rankscope: \033[1m%s:\033[0m %s\n" : "rankscope: %s: %s\n",
            label, plain);
}

static void show_warning(void *user, const char *message)
{
    (void)user;
    cli_say("warning", message);
}

static void show_progress(void *user, const char *stage, double fraction)
{
    const cli_session *session = user;
    double time = now();
    if (fraction == 0) bar.stage_began = time;
    if (fraction >= 1) cli_clear_progress();
    if (session->quiet || fraction >= 1 || time < bar.next_draw) return;
    bar.next_draw = time + redraw_seconds;

    char cells[BAR_WIDTH + 1] = "";
    memset(cells, '-', BAR_WIDTH);
    memset(cells, '#', (size_t)(fraction * BAR_WIDTH));
    char estimate[32] = "";
    if (fraction > 0.01) {
        unsigned left = (unsigned)((time - bar.stage_began) * (1 - fraction) / fraction + 0.5);
        snprintf(estimate, sizeof estimate, "  %u:%02u left", left / 60, left % 60);
    }
    fprintf(stderr, "\r%-24.24s [%s] %3.0f%%%s\033[K", stage, cells, fraction * 100, estimate);
    bar.visible = true;
}

void cli_listen(cli_session *session)
{
    rks_context_on_warning(session->ctx, show_warning, NULL);
    if (session->follower || !is_capable_terminal(stderr)) return;
    bar.next_draw = now() + first_draw_seconds;
    rks_context_on_progress(session->ctx, show_progress, session);
}
