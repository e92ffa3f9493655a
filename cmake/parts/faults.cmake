# The whole program, with its allocations and writes routed through tests/faults/driver/inject.c.
if(NOT RANKSCOPE_TESTS)
  return()
endif()
add_executable(fault_driver EXCLUDE_FROM_ALL tests/faults/driver/driver.c
               tests/faults/driver/inject.c)
target_include_directories(fault_driver PRIVATE src)
target_link_libraries(fault_driver PRIVATE rankscope_cli rankscope_dependencies)
foreach(function malloc calloc realloc aligned_alloc strdup strndup vasprintf mmap pwrite fflush
        rename linkat)
  target_link_options(fault_driver PRIVATE LINKER:--wrap=${function})
endforeach()
add_dependencies(test_programs fault_driver)

if(TARGET rankscope-mpi)
  add_library(straggler MODULE EXCLUDE_FROM_ALL tests/cli/programs/straggler.c)
  target_link_libraries(straggler PRIVATE MPI::MPI_C)
  set_target_properties(straggler PROPERTIES LIBRARY_OUTPUT_DIRECTORY tests)
  add_dependencies(test_programs straggler)
endif()
