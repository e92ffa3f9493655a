/* Flags and --help, from a command's own table and its job's options. */
#include "cli.h"

#include "suggest.h"
#include <getopt.h>
#include <string.h>

enum { MOST_FLAGS = 160, FIRST_LONG = 256, HELP_COLUMN = 30, LINE_WIDTH = 100 };

typedef struct flag_list {
    cli_flag items[MOST_FLAGS];
    size_t count;
} flag_list;

static void add_flag(flag_list *flags, cli_flag flag)
{
    for (size_t i = 0; i < flags->count; i++) {
        if (strcmp(flags->items[i].name, flag.name) == 0) return;
        if (flags->items[i].letter == flag.letter) flag.letter = 0;
    }
    if (flags->count < MOST_FLAGS) flags->items[flags->count++] = flag;
}

static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (column > indent)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length;
        if (*text == '\n') column = printf("\n%*s", indent, "") - 1;
        if (*text) text++;
    }
    putchar('\n');
}

static void print_help(const char *program, const cli_syntax *syntax, const flag_list *flags)
{
    printf("Usage: %s %s [OPTION]... %s\n\n", program, syntax->command, syntax->arguments);
    print_wrapped(syntax->about, 0);
    puts("\nOptions:");
    for (const cli_flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (!flag->help) continue;
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        width += printf("--%s", flag->name);
        if (flag->value) width += printf(" %s", flag->value);
        if (width + 2 > HELP_COLUMN)
            printf("\n%*s", HELP_COLUMN, "");
        else
            printf("%*s", HELP_COLUMN - width, "");
        print_wrapped(flag->help, HELP_COLUMN);
    }
}

static const cli_flag *flag_of(const flag_list *flags, int code)
{
    if (code >= FIRST_LONG) return &flags->items[code - FIRST_LONG];
    for (size_t i = 0; i < flags->count; i++)
        if (code != 0 && flags->items[i].letter == code) return &flags->items[i];
    return NULL;
}

static int refuse_flag(cli_session *session, const flag_list *flags, const char *argument)
{
    const cli_flag *flag = flag_of(flags, optopt);
    if (flag && flag->value) return cli_misuse(session, "--%s needs %s", flag->name, flag->value);
    if (flag) return cli_misuse(session, "--%s takes no value", flag->name);
    char typed[64];
    argument += strspn(argument, "-");
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(argument, "="), argument);
    cli_suggestion meant = {typed};
    for (size_t i = 0; i < flags->count; i++)
        if (flags->items[i].help) cli_consider(&meant, flags->items[i].name);
    if (meant.name)
        return cli_misuse(session, "unknown option %s%s; did you mean --%s?", optopt ? "-" : "--",
                          typed, meant.name);
    if (optopt) return cli_misuse(session, "unknown option -%c", optopt);
    return cli_misuse(session, "unknown option --%s", typed);
}

static int read_flags(cli_session *session, const cli_syntax *syntax, const flag_list *flags,
                      int argc, char **argv)
{
    struct option names[MOST_FLAGS + 1] = {0};
    char letters[2 * MOST_FLAGS + 2] = "";
    char *next_letter = letters;
    if (syntax->stops_at_argument) *next_letter++ = '+';
    for (size_t i = 0; i < flags->count; i++) {
        const cli_flag *flag = &flags->items[i];
        names[i] = (struct option){flag->name, flag->value != NULL, NULL, FIRST_LONG + (int)i};
        if (flag->letter) *next_letter++ = flag->letter;
        if (flag->letter && flag->value) *next_letter++ = ':';
    }
    optind = 0;
    opterr = 0;
    for (int code, at = 1; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;
         at = optind) {
        const cli_flag *flag = flag_of(flags, code);
        if (!flag) {
            /* getopt passes over arguments, and stays on a word whose letters it has not used up.
             */
            while (argv[at][0] != '-' || !argv[at][1])
                at++;
            return refuse_flag(session, flags, argv[at]);
        }
        const char *value = flag->value ? optarg : NULL;
        if (flag->target) {
            *flag->target = value ? value : "";
            continue;
        }
        rks_status status = rks_context_set(session->ctx, flag->name, value, &session->err);
        if (status != RKS_OK) return cli_finish(session, status);
    }
    return CLI_GO_ON;
}

int cli_parse(cli_session *session, const cli_syntax *syntax, int argc, char **argv)
{
    const char *help = NULL;
    const char *quiet = NULL;
    flag_list flags = {.count = 0};
    for (const cli_flag *flag = syntax->flags; flag && flag->name; flag++)
        add_flag(&flags, *flag);
    const rks_option *option;
    for (size_t i = 0; (option = rks_option_at(syntax->job, i)); i++)
        add_flag(&flags, (cli_flag){option->name, 0, option->value, option->help, NULL});
    add_flag(&flags, (cli_flag){"quiet", 'q', NULL, "print no progress and no summary", &quiet});
    add_flag(&flags, (cli_flag){"help", 'h', NULL, "print this help", &help});

    session->command = syntax->command;
    int code = read_flags(session, syntax, &flags, argc, argv);
    if (code != CLI_GO_ON) return code;
    if (help) {
        if (!session->follower) print_help(cli_program(session), syntax, &flags);
        return cli_finish(session, RKS_OK);
    }
    session->quiet = quiet != NULL;
    session->args = (const char *const *)argv + optind;
    session->arg_count = (size_t)(argc - optind);
    if (session->arg_count < syntax->least)
        return cli_misuse(session, "%s needs %s", syntax->command, syntax->arguments);
    if (session->arg_count > syntax->most)
        return cli_misuse(session, "unexpected argument '%s'", session->args[syntax->most]);
    return CLI_GO_ON;
}
