// particles MODE RANK: C++ programs with planted causes. answers.tsv says what each should be told.
#include "spend.h"
#include <future>
#include <mpi.h>
#include <mutex>
#include <pthread.h>
#include <string>
#include <thread>
#include <vector>

namespace sim
{

constexpr int steps = 8;

struct Cloud {
    long weight;
    template <int dimensions> FUNCTION void push() const
    {
        spend(weight);
    }
    FUNCTION void deposit() const
    {
        spend(weight / 2);
    }
};

// A slow rank, with a reduction that overlaps other work.
void overlap(int rank, int culprit)
{
    Cloud heavy{rank == culprit ? 100 : 40}, light{40};
    for (int step = 0; step < steps; step++) {
        double energy = 1;
        MPI_Request request;
        heavy.push<3>();
        MPI_Iallreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        light.deposit();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

// The work grows with the rank.
void gradient(int rank)
{
    Cloud cloud{20 + 15 * rank};
    for (int step = 0; step < steps; step++) {
        double offset = 1;
        cloud.push<3>();
        MPI_Exscan(MPI_IN_PLACE, &offset, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

// Four threads deposit under one mutex.
void shared_grid()
{
    std::mutex grid;
    std::vector<std::thread> threads;
    for (int thread = 0; thread < 4; thread++)
        threads.emplace_back([&grid] {
            for (int step = 0; step < steps; step++) {
                Cloud{10}.push<3>();
                std::lock_guard<std::mutex> guard(grid);
                Cloud{60}.deposit();
            }
        });
    for (std::thread &thread : threads)
        thread.join();
}

// Other threads do the work, while the main thread waits for their futures.
void delegated(int rank, int culprit)
{
    Cloud cloud{rank == culprit ? 100 : 40};
    for (int step = 0; step < steps; step++) {
        auto first = std::async(std::launch::async, [&cloud] { cloud.push<3>(); });
        auto second = std::async(std::launch::async, [&cloud] { cloud.push<3>(); });
        first.get();
        second.get();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

// Three threads meet at a barrier, and the last has most to do.
void lockstep()
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 3);
    std::vector<std::thread> threads;
    for (int thread = 0; thread < 3; thread++)
        threads.emplace_back([&barrier, thread] {
            for (int step = 0; step < steps; step++) {
                Cloud{thread == 2 ? 100 : 40}.push<3>();
                pthread_barrier_wait(&barrier);
            }
        });
    for (std::thread &thread : threads)
        thread.join();
}

} // namespace sim

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "overlap") sim::overlap(rank, argc > 2 ? std::stoi(argv[2]) : -1);
    if (mode == "gradient") sim::gradient(rank);
    if (mode == "futures") sim::delegated(rank, argc > 2 ? std::stoi(argv[2]) : -1);
    if (mode == "lockstep") sim::lockstep();
    if (mode == "mutex") sim::shared_grid();
    MPI_Finalize();
}
