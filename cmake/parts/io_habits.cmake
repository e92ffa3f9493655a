# The programs with planted I/O causes that tests/io/planted_test.sh records.
if(RANKSCOPE_TESTS AND NOT RANKSCOPE_SANITIZE)
  add_executable(habits EXCLUDE_FROM_ALL tests/io/programs/habits.c)
  target_link_libraries(habits PRIVATE pthread)
  set_target_properties(habits PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests/io)
  add_dependencies(test_programs habits)

  # The test builds this with mpicc. The target tells the linter how to read it.
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    add_library(mpi_habits OBJECT EXCLUDE_FROM_ALL tests/io/programs/mpi_habits.c)
    target_link_libraries(mpi_habits PRIVATE MPI::MPI_C)
  endif()
endif()
