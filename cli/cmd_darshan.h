/* What the `darshan` commands share. */
#ifndef RKS_CLI_DARSHAN_H
#define RKS_CLI_DARSHAN_H

#include "cli.h"
#include <rankscope/darshan.h>

/* A switch that sets bits in the flags of a library call. A list of them ends with {0}. */
typedef struct cli_darshan_switch {
    const char *name;
    unsigned bits;
    const char *help;
} cli_darshan_switch;

/* cli_parse() with the switches, whose bits go to `*bits`, and with --workers, --tmp and --version.
 */
int cli_darshan_parse(cli_session *session, cli_syntax syntax, const cli_darshan_switch *switches,
                      unsigned *bits, int argc, char **argv);

extern const cli_command cli_darshan_counters, cli_darshan_dxt, cli_darshan_diff;
extern const cli_command cli_darshan_convert, cli_darshan_merge;

#endif
