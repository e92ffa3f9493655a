/* Messages and the progress bar on stderr. */
#ifndef RKS_CLI_TERMINAL_H
#define RKS_CLI_TERMINAL_H

#include "cli.h"

void cli_listen(cli_session *session);
void cli_clear_progress(void);
/* "rankscope: LABEL: MESSAGE", with control characters made harmless. */
void cli_say(const char *label, const char *message);
bool cli_uses_colour(FILE *stream);

#endif
