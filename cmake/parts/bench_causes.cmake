# bench/causes.sh builds this program with mpicc. The target tells the linter how to read it.
find_package(MPI QUIET COMPONENTS C)
if(RANKSCOPE_TESTS AND MPI_C_FOUND)
  add_library(bench_causes OBJECT EXCLUDE_FROM_ALL bench/causes/ranks.c)
  target_link_libraries(bench_causes PRIVATE MPI::MPI_C)
endif()
