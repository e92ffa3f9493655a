#include "terminal.h"

#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <pwd.h>
#include <rankscope/view.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These names go into a command that the user pastes, so they must be nothing but names. */
static bool is_plain_name(const char *name)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@";
    return name && *name && *name != '-' && !name[strspn(name, plain)];
}

/* This very node, not the alias that spreads logins over several. */
static void find_node_name(char *name, size_t size)
{
    if (gethostname(name, size - 1) != 0) *name = '\0';
    struct addrinfo *found;
    if (!*name || strchr(name, '.') ||
        getaddrinfo(name, NULL, &(struct addrinfo){.ai_flags = AI_CANONNAME}, &found) != 0)
        return;
    const char *full = found->ai_canonname;
    if (full && strncmp(full, name, strlen(name)) == 0) snprintf(name, size, "%s", full);
    freeaddrinfo(found);
}

static void print_tunnel(unsigned port)
{
    char node[256] = "";
    find_node_name(node, sizeof node);
    const struct passwd *account = getpwuid(getuid());
    const char *user = account && is_plain_name(account->pw_name) ? account->pw_name : "USER";
    fputs("On your own computer, run this and then open the URL:\n  ssh -N", stderr);
    if (getenv("SLURM_JOB_ID")) {
        const char *login = getenv("SLURM_SUBMIT_HOST");
        fprintf(stderr, " -J %s@%s", user, is_plain_name(login) ? login : "LOGIN-NODE");
    }
    fprintf(stderr, " -L %u:127.0.0.1:%u %s@%s\n", port, port, user,
            is_plain_name(node) ? node : "THIS-NODE");
}

/* Anybody on the node can read a process's arguments. So the browser is given a page that only this
 * user can read, which leads on to the URL. */
static bool write_signpost(const char *url, char path[PATH_MAX])
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/rankscope-XXXXXX.html",
             folder && *folder == '/' ? folder : "/tmp");
    int fd = mkostemps(path, (int)strlen(".html"), O_CLOEXEC);
    if (fd < 0) {
        *path = '\0';
        return false;
    }
    dprintf(
        fd,
        "<!doctype html>\n<title>rankscope</title>\n"
        "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n<a href=\"%s\">Open the viewer</a>\n",
        url, url);
    return close(fd) == 0;
}

/* The caller removes `signpost`, unless it stays empty. */
static void open_browser(const char *url, char signpost[PATH_MAX])
{
    if ((!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")) || !write_signpost(url, signpost))
        return;
    posix_spawn_file_actions_t silence;
    posix_spawn_file_actions_init(&silence);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&silence, fd, "/dev/null", O_RDWR, 0);
    pid_t opener;
    posix_spawnp(&opener, "xdg-open", &silence, NULL, (char *[]){"xdg-open", signpost, NULL},
                 environ);
    posix_spawn_file_actions_destroy(&silence);
}

static int run(cli_session *session, int argc, char **argv)
{
    const char *no_open = NULL;
    const cli_flag flags[] = {{"no-open", 0, NULL, "do not start a browser", &no_open}, {0}};
    const cli_syntax syntax = {
        "view",
        "INPUT...",
        "Shows recordings, OTF2 and PyTorch traces, Darshan logs, PerfMon files and PV3D files in "
        "a browser, on one time axis. "
        "It prints a secret URL and serves it, by default on this machine only, until Ctrl-C. "
        "Converted files "
        "are kept in $RANKSCOPE_CACHE, or else ~/.cache/rankscope.",
        flags,
        RKS_JOB_VIEW,
        1,
        SIZE_MAX};
    int code = cli_parse(session, &syntax, argc, argv);
    if (code != CLI_GO_ON) return code;
    rks_server *server;
    rks_status status =
        rks_server_start(session->ctx, session->args, session->arg_count, &server, &session->err);
    if (status != RKS_OK) return cli_finish(session, status);

    cli_clear_progress();
    const char *url = rks_server_url(server);
    char signpost[PATH_MAX] = "";
    bool is_remote = getenv("SSH_CONNECTION") || getenv("SSH_CLIENT") || getenv("SSH_TTY") ||
                     getenv("SLURM_JOB_ID");
    if (is_remote && strstr(url, "//127.0.0.1:")) print_tunnel(rks_server_port(server));
    if (!is_remote && !no_open) open_browser(url, signpost);
    if (!session->quiet) fputs("Serving until Ctrl-C.\n", stderr);
    puts(url);
    if (fflush(stdout) == 0) cli_wait_for_stop();
    if (*signpost) unlink(signpost);
    rks_context_cancel(session->ctx);
    status = rks_server_wait(server, &session->err);
    rks_server_close(server);
    return cli_finish(session, status == RKS_ERR_CANCELLED ? RKS_OK : status);
}

const cli_command cli_view = {"view", 10, "show a run in the browser", run};
