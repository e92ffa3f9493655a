// Sleeps in functions whose names take some finding: a member, a template and an inlined one.
#include <chrono>
#include <thread>

namespace mesh
{

static inline __attribute__((always_inline)) void settle()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

template <typename Number> struct Solver {
    __attribute__((noinline)) Number relax(Number value)
    {
        settle(); // settle
        return value + 1;
    }
};

} // namespace mesh

int main(int argc, char **)
{
    return mesh::Solver<double>().relax(argc) > 5;
}
