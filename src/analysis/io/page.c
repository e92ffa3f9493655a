#include "analysis/io/show.h"

#include <stdarg.h>

void *rks_io_room(rks_io_page *page, size_t count, size_t item_size)
{
    void *room = rks_arena_alloc(&page->texts, count + 1, item_size);
    page->out_of_memory |= !room;
    return room;
}

const char *rks_io_text(rks_io_page *page, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *text = length < 0 ? NULL : rks_io_room(page, (size_t)length, 1);
    if (!text) return "";
    va_start(values, format);
    vsnprintf(text, (size_t)length + 1, format, values);
    va_end(values);
    return text;
}

const char *rks_io_counted(rks_io_page *page, double count, const char *noun)
{
    return rks_io_text(page, "%s %s%s", rks_count(count).text, noun, count == 1 ? "" : "s");
}
