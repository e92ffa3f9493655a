/* Placeholders, so that the program links until the real ones land. */
#include <stdio.h>
#define TODO(name)                                                                                 \
    int name(void);                                                                                \
    __attribute__((weak)) int name(void)                                                           \
    {                                                                                              \
        fputs(#name " is not built yet\n", stderr);                                                \
        return 2;                                                                                  \
    }
TODO(rks_export_png)
TODO(rks_export_perfetto)
TODO(rks_export_callgrind)
TODO(rks_export_csv)
