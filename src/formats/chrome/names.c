#include "formats/chrome/names.h"

#include "base/text.h"
#include <stdlib.h>

/* A name costs its text here, in the definitions and in their index, and some tables' entries. */
enum { MOST_NAME_BYTES = 8192, COPIES_OF_NAME = 3, BYTES_PER_NAME = 400 };

#define CATEGORY(text, class)                                                                      \
    {                                                                                              \
        text, sizeof(text) - 1, RKS_CLASS_##class                                                  \
    }

/* The frequent ones come first. Capitals are those of 2020 and 2021. */
static const struct category {
    const char *text;
    size_t length;
    rks_chrome_class class;
} categories[] = {
    CATEGORY("cpu_op", OPERATOR),
    CATEGORY("cuda_runtime", RUNTIME),
    CATEGORY("kernel", KERNEL),
    CATEGORY("python_function", PYTHON),
    CATEGORY("user_annotation", ANNOTATION),
    CATEGORY("cuda_driver", RUNTIME),
    CATEGORY("gpu_memcpy", COPY),
    CATEGORY("gpu_memset", COPY),
    CATEGORY("gpu_user_annotation", GPU_ANNOTATION),
    CATEGORY("cuda_sync", GPU_SYNC),
    CATEGORY("overhead", OVERHEAD),
    CATEGORY("Operator", OPERATOR),
    CATEGORY("Runtime", RUNTIME),
    CATEGORY("Kernel", KERNEL),
    CATEGORY("Memcpy", COPY),
    CATEGORY("Memset", COPY),
    CATEGORY("Trace", WINDOW),
    CATEGORY("POSIX", IO),
    CATEGORY("STDIO", IO),
    CATEGORY("I/O", IO),
};

rks_chrome_class rks_chrome_class_of(rks_json_value category)
{
    for (const struct category *each = categories; each < categories + RKS_COUNT(categories);
         each++)
        if (each->length == category.length && memcmp(each->text, category.text, each->length) == 0)
            return each->class;
    return RKS_CLASS_PLAIN;
}

void rks_chrome_names_start(rks_chrome_names *names, const rks_context *ctx, const char *input)
{
    *names = (rks_chrome_names){.lock = PTHREAD_MUTEX_INITIALIZER, .ctx = ctx, .input = input};
}

void rks_chrome_names_release(rks_chrome_names *names)
{
    rks_names_release(&names->all);
    rks_reservation_release(&names->reservation);
    pthread_mutex_destroy(&names->lock);
}

rks_status rks_chrome_names_add(rks_chrome_names *names, rks_chrome_class class, const char *text,
                                uint32_t *name, rks_error *err)
{
    char *classed = rks_format("%c%s", class, text);
    if (!classed) return rks_fail_memory(err);
    size_t length = strlen(classed);
    pthread_mutex_lock(&names->lock);
    size_t known = names->all.texts.count;
    *name = rks_names_add(&names->all, classed, length);
    rks_status status = *name == RKS_NONE ? rks_fail_memory(err) : RKS_OK;
    if (*name == known) {
        names->bytes += COPIES_OF_NAME * length + BYTES_PER_NAME;
        status = rks_reserve(names->ctx, &names->reservation, names->bytes, names->input,
                             "the names of its events", err);
    }
    pthread_mutex_unlock(&names->lock);
    free(classed);
    return status;
}

char *rks_chrome_decode(rks_json_value value)
{
    value.length = RKS_MIN(value.length, MOST_NAME_BYTES);
    char *text = malloc(3 * (size_t)value.length + 1);
    if (text) text[rks_json_decode(value, text)] = '\0';
    return text;
}

const char *rks_chrome_keep_text(rks_arena *arena, rks_json_value value)
{
    char *text = rks_chrome_decode(value);
    if (!text) return NULL;
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    const char *kept = rks_arena_text(arena, text, length);
    free(text);
    return kept;
}
