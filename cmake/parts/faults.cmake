# The whole program, with its allocations and writes routed through tests/faults/driver/inject.c.
if(NOT RANKSCOPE_TESTS)
  return()
endif()
function(add_fault_driver name library)
  add_executable(${name} EXCLUDE_FROM_ALL tests/faults/driver/driver.c tests/faults/driver/inject.c
                 ${ARGN})
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE ${library} rankscope_dependencies)
  foreach(function malloc calloc realloc aligned_alloc strdup strndup vasprintf mmap pwrite fflush
          rename linkat)
    target_link_options(${name} PRIVATE LINKER:--wrap=${function})
  endforeach()
  add_dependencies(test_programs ${name})
endfunction()
add_fault_driver(fault_driver rankscope_cli)
add_fault_driver(binding_fault_driver rankscope_static tests/faults/driver/binding_main.c)

if(TARGET rankscope-mpi)
  add_library(straggler MODULE EXCLUDE_FROM_ALL tests/cli/programs/straggler.c)
  target_link_libraries(straggler PRIVATE MPI::MPI_C)
  set_target_properties(straggler PROPERTIES LIBRARY_OUTPUT_DIRECTORY tests)
  add_dependencies(test_programs straggler)
endif()
