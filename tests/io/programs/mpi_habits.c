/* Usage: mpi_habits NAME [cured]. Ranks with one I/O habit. */
#include "habit.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

static char data[MIB];
static int rank, ranks;

static int open_own_file(void)
{
    char name[32];
    snprintf(name, sizeof name, "part.%d", rank);
    return (int)checked(open(name, O_RDWR | O_CREAT, 0600));
}

static MPI_File open_shared_file(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    return file;
}

static void write_and_sync(int fd)
{
    double start = now();
    for (long i = 0; goes_on(i, start, false); i++) {
        checked(write(fd, data, PAGE));
        checked(fsync(fd));
    }
}

static void turns(bool cured)
{
    int fd = open_own_file();
    for (int turn = 0; turn < (cured ? 1 : ranks); turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (cured || turn == rank) write_and_sync(fd);
    }
}

/* All ranks open the file, so the log has one record for all of them. */
static void shared_turns(bool cured)
{
    int fd = (int)checked(open("shared", O_WRONLY | O_CREAT, 0600));
    checked(lseek(fd, (long)rank * 1024 * MIB, SEEK_SET));
    for (int turn = 0; turn < (cured ? 1 : ranks); turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (cured || turn == rank) write_and_sync(fd);
    }
}

static void late_rank(bool cured)
{
    MPI_File file = open_shared_file();
    if (rank == 1 || cured) compute(4 * PLANTED_SECONDS);
    MPI_File_write_at_all(file, (MPI_Offset)rank * MIB, data, MIB, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void tiny_independent(bool cured)
{
    MPI_File file = open_shared_file();
    double start = now();
    for (long i = 0; !cured && now() - start < 3 * PLANTED_SECONDS; i++)
        MPI_File_write_at(file, (i * ranks + rank) * 8, data, 8, MPI_BYTE, MPI_STATUS_IGNORE);
    if (cured)
        MPI_File_write_at_all(file, (MPI_Offset)rank * MIB, data, MIB, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
#define HABIT(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const habit habits[] = {
        HABIT(turns), HABIT(shared_turns), HABIT(late_rank), HABIT(tiny_independent), {0}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int code = run_habit(habits, argc, argv);
    MPI_Finalize();
    return code;
}
