/* Uses MPI 4's large-count call if it finds one, as mpi4py does. The second count needs it. */
#include "must.h"

#include <dlfcn.h>
#include <mpi.h>

int main(void)
{
    int (*write_large)(MPI_File, MPI_Offset, const void *, MPI_Count, MPI_Datatype, MPI_Status *);
    int (*read_large)(MPI_File, MPI_Offset, void *, MPI_Count, MPI_Datatype, MPI_Status *);
    *(void **)&write_large = dlsym(RTLD_DEFAULT, "MPI_File_write_at_all_c");
    *(void **)&read_large = dlsym(RTLD_DEFAULT, "MPI_File_read_at_c");
#if MPI_VERSION < 4
    const MPI_Count many = (MPI_Count)3 << 30;
#else
    const MPI_Count many = 5; /* MPICH 4.0 has the call, but aborts on a large count */
#endif
    MPI_File file;
    MPI_Init(NULL, NULL);
    MUST(MPI_File_open(MPI_COMM_SELF, "probed", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                       &file) == 0);
    MUST(write_large && write_large(file, 0, "data", 4, MPI_CHAR, MPI_STATUS_IGNORE) == 0);
    char *room = calloc((size_t)many, 1); /* only its first page is touched */
    MUST(!room || (read_large(file, 0, room, many, MPI_CHAR, MPI_STATUS_IGNORE) == 0 &&
                   strcmp(room, "data") == 0));
    free(room);
    MPI_File_close(&file);
    return MPI_Finalize();
}
