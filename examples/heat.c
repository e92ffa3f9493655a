/* The slow program of docs/tutorial.md: heat flows through a plate, in strips of rows.
 * A chemical reaction in the top eighth of the plate makes those rows costly.
 *
 *     mpicc -O2 -g heat.c -o heat -lm
 *     mpirun -n 2 ./heat             every rank gets the same number of rows
 *     mpirun -n 2 ./heat balanced    every rank gets about the same work
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 512, COLUMNS = 512, HOT_ROWS = ROWS / 8, STEPS = 200, REACTION_STEPS = 12 };

typedef double row[COLUMNS];

static void diffuse(row *next, row *now, int rows)
{
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j < COLUMNS - 1; j++)
            next[i][j] = (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]) / 4;
}

static void react(row cells)
{
    for (int j = 0; j < COLUMNS; j++)
        for (int step = 0; step < REACTION_STEPS; step++)
            cells[j] += 1e-3 * exp(-1 / (1 + cells[j]));
}

static void exchange_edges(row *now, int rows, int rank, int ranks)
{
    int up = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int down = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(now[1], COLUMNS, MPI_DOUBLE, up, 0, now[rows + 1], COLUMNS, MPI_DOUBLE, down, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(now[rows], COLUMNS, MPI_DOUBLE, down, 1, now[0], COLUMNS, MPI_DOUBLE, up, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The first row of a rank. If `balanced`, the ranks share the hot rows, and the last one also takes
 * the cheap rest. */
static int first_row(int rank, int ranks, int balanced)
{
    if (rank == ranks) return ROWS;
    return (balanced ? HOT_ROWS : ROWS) * rank / ranks;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int balanced = argc > 1 && strcmp(argv[1], "balanced") == 0;
    int first = first_row(rank, ranks, balanced);
    int rows = first_row(rank + 1, ranks, balanced) - first;
    row *now = calloc((size_t)rows + 2, sizeof(row));
    row *next = calloc((size_t)rows + 2, sizeof(row));
    if (!now || !next) MPI_Abort(MPI_COMM_WORLD, 1);

    double own = 0, heat = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_edges(now, rows, rank, ranks);
        diffuse(next, now, rows);
        own = 0;
        for (int i = 1; i <= rows; i++) {
            if (first + i <= HOT_ROWS) react(next[i]);
            own += next[i][COLUMNS / 2];
        }
        MPI_Allreduce(&own, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        row *older = now;
        now = next;
        next = older;
    }
    if (rank == 0) printf("heat along the middle: %.6f\n", heat);
    free(now);
    free(next);
    MPI_Finalize();
    return 0;
}
