/* Known MPI-IO on one file that all ranks share, and one file each. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank;
    int items[256] = {0};
    char name[32];
    MPI_File file;
    MPI_Info info;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Info_create(&info);
    MPI_File_set_view(file, (MPI_Offset)rank * 4096, MPI_INT, MPI_INT, "native", info);
    MPI_File_write_all(file, items, 256, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write(file, items, 256, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, 512, items, 256, MPI_INT);
    MPI_File_write_at_all_end(file, items, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 768, items, 256, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_read_at(file, 10, items, 25, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    snprintf(name, sizeof name, "own%d", rank);
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write(file, items, rank + 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Info_free(&info);
    return MPI_Finalize();
}
