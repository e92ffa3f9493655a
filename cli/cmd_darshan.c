#include "cmd_darshan.h"

enum { MOST_FLAGS = 16 };

int cli_darshan_parse(cli_session *session, cli_syntax syntax, const cli_darshan_switch *switches,
                      unsigned *bits, int argc, char **argv)
{
    const char *given[MOST_FLAGS] = {0};
    const char *version = NULL;
    cli_flag flags[MOST_FLAGS] = {0};
    size_t count = 0;
    for (; switches[count].name; count++)
        flags[count] =
            (cli_flag){switches[count].name, 0, NULL, switches[count].help, &given[count]};
    for (const cli_flag *flag = syntax.flags; flag && flag->name; flag++)
        flags[count++] = *flag;
    flags[count++] = (cli_flag){"workers", 0, "N", "threads that inflate a large log", NULL};
    flags[count++] = (cli_flag){"tmp", 0, "FOLDER", "where to unpack a packed log", NULL};
    flags[count] = (cli_flag){"version", 0, NULL, "print the Darshan release matched", &version};

    size_t least = syntax.least;
    syntax.least = 0;
    syntax.flags = flags;
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    if (version) {
        puts("3.5.0");
        return cli_finish(session, RKS_OK);
    }
    if (session->arg_count < least)
        return cli_misuse(session, "%s needs %s", syntax.command, syntax.arguments);
    for (size_t i = 0; switches[i].name; i++)
        if (given[i]) *bits |= switches[i].bits;
    return CLI_GO_ON;
}

static int run(cli_session *session, int argc, char **argv)
{
    static const cli_command *const commands[] = {&cli_darshan_counters, &cli_darshan_dxt,
                                                  &cli_darshan_convert,  &cli_darshan_merge,
                                                  &cli_darshan_diff,     NULL};
    return cli_dispatch(session, "darshan", commands, argc, argv);
}

const cli_command cli_darshan = {"darshan", 70, "print, convert, merge or compare Darshan logs",
                                 run};
