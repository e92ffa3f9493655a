/* For test programs that do one of several things, and stop at the first surprise. */
#ifndef RKS_TESTS_RECORD_MUST_H
#define RKS_TESTS_RECORD_MUST_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: not %s (%s)\n", __LINE__, #condition, strerror(errno));      \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

typedef struct mode {
    const char *name;
    void (*run)(void);
} mode;

/* The list ends with {0}. */
static inline int run_mode(const mode *modes, int argc, char **argv)
{
    for (; argc == 2 && modes->name; modes++) {
        if (strcmp(modes->name, argv[1]) != 0) continue;
        modes->run();
        return 0;
    }
    return 2;
}

#endif
