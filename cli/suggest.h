/* Finds the command or flag that a mistyped one was meant to be. */
#ifndef RKS_CLI_SUGGEST_H
#define RKS_CLI_SUGGEST_H

#include <stdbool.h>

/* Starts as {typed}. */
typedef struct cli_suggestion {
    const char *typed;
    const char *name; /* NULL while none came close */
    int likeness;
} cli_suggestion;

void cli_consider(cli_suggestion *best, const char *name);

#endif
