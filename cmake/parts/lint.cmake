# Programs that scripts or another preset build. These targets tell the linter how to read them.
if(NOT RANKSCOPE_TESTS)
  return()
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(lint_fuzz OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(lint_fuzz PRIVATE test_support)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(lint_mpi OBJECT EXCLUDE_FROM_ALL bench/causes/ranks.c examples/heat.c)
  target_link_libraries(lint_mpi PRIVATE MPI::MPI_C)
endif()
