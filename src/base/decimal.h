/* Reading decimal numbers from text. */
#ifndef RKS_BASE_DECIMAL_H
#define RKS_BASE_DECIMAL_H

/* strtod() with a decimal point, whatever locale the program around the library has chosen. */
double rks_read_decimal(const char *text, char **end);

#endif
