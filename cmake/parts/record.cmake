# The libraries that `rankscope record` preloads. They run inside other people's programs, so they
# link to nothing but libc and are never sanitized. The MPI-IO ones need no MPI to build.
set(record_folder ${CMAKE_INSTALL_FULL_LIBDIR}/rankscope)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${record_folder})
file(RELATIVE_PATH to_program ${record_folder} ${CMAKE_INSTALL_FULL_BINDIR}/rankscope)
set_source_files_properties(src/record/libraries.c PROPERTIES
                            COMPILE_DEFINITIONS RKS_RECORD_TO_INSTALLED_LIBRARIES="${to_libraries}")

function(add_preloaded name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE src)
  target_compile_options(${name} PRIVATE -O2 -fno-sanitize=all -U_FORTIFY_SOURCE)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS} pthread)
  # Lazy binding would run the dynamic linker inside signal handlers.
  target_link_options(${name} PRIVATE -fno-sanitize=all LINKER:--no-undefined LINKER:-z,now)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib/rankscope)
  add_dependencies(rankscope ${name})
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/rankscope)
endfunction()

file(GLOB preload_sources CONFIGURE_DEPENDS src/record/preload/*.c)
list(APPEND preload_sources src/record/session.c src/record/environment.c src/record/config.c
     src/record/pattern.c)
file(GLOB tracer_sources CONFIGURE_DEPENDS src/record/tracer/*.c src/record/stacks/*.c)
add_preloaded(rankscope-record ${preload_sources})
add_preloaded(rankscope-trace ${preload_sources} ${tracer_sources} src/record/totals.c)
# Vector loads of words that were just stored one by one would stall every wrapper.
target_compile_options(rankscope-trace PRIVATE -fno-tree-vectorize -fno-tree-slp-vectorize)
foreach(name rankscope-record rankscope-trace)
  target_compile_definitions(${name} PRIVATE RKS_RECORD_TO_INSTALLED_PROGRAM="${to_program}")
endforeach()

set(RANKSCOPE_RECORD_MPI_FAMILIES "openmpi;mpich" CACHE STRING "The MPIs whose MPI-IO is recorded")
foreach(family IN LISTS RANKSCOPE_RECORD_MPI_FAMILIES)
  string(TOUPPER ${family} macro)
  add_preloaded(rankscope-record-${family} src/record/mpiio/mpiio.c)
  target_compile_definitions(rankscope-record-${family} PRIVATE RKS_FAMILY_${macro})
endforeach()

if(RANKSCOPE_TESTS AND NOT RANKSCOPE_SANITIZE)
  foreach(name known_io known_io_fortified known_io_static)
    add_executable(${name} EXCLUDE_FROM_ALL tests/record/programs/known_io.c)
    target_link_libraries(${name} PRIVATE pthread rt)
    target_compile_options(${name} PRIVATE -O2 -U_FORTIFY_SOURCE)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests/record)
  endforeach()
  target_compile_options(known_io_fortified PRIVATE -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64)
  target_link_options(known_io_static PRIVATE -static)
  add_library(lustre_mock MODULE EXCLUDE_FROM_ALL tests/record/programs/lustre_mock.c)
  set_target_properties(lustre_mock PROPERTIES LIBRARY_OUTPUT_DIRECTORY tests/record)
  add_executable(raw_dump EXCLUDE_FROM_ALL tests/record/programs/raw_dump.c)
  target_include_directories(raw_dump PRIVATE src)
  target_link_libraries(raw_dump PRIVATE rankscope_static)
  set_target_properties(raw_dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests/record)
  add_dependencies(test_programs raw_dump)
  foreach(name hidden_io touchy show_supplement)
    add_executable(${name} EXCLUDE_FROM_ALL tests/record/programs/${name}.c)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests/record)
  endforeach()
  target_link_libraries(hidden_io PRIVATE aio pthread)
  target_link_libraries(touchy PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(show_supplement PRIVATE src)
  target_link_libraries(show_supplement PRIVATE rankscope_static rankscope_dependencies)
  add_custom_target(record_programs DEPENDS hidden_io touchy show_supplement
                    known_io known_io_fortified known_io_static lustre_mock)
  add_dependencies(test_programs record_programs)
  file(CONFIGURE OUTPUT tests/record/to_libraries CONTENT "${to_libraries}\n")

  # The tests build this with each MPI's own compiler. The target tells the linter how to read it.
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    add_library(record_mpi_program OBJECT EXCLUDE_FROM_ALL tests/record/programs/mpi_io.c
                tests/record/programs/trace_mpi.c bench/tracer_calls.c
                tests/record/programs/mpi_probe.c bench/archive_loop.c
                tests/archive/programs/hang.c tests/archive/programs/traffic.c)
    target_link_libraries(record_mpi_program PRIVATE MPI::MPI_C)
  endif()
  pkg_check_modules(HDF5_PARALLEL QUIET IMPORTED_TARGET hdf5-openmpi)
  if(HDF5_PARALLEL_FOUND)
    add_library(record_hdf5_program OBJECT EXCLUDE_FROM_ALL tests/record/programs/hdf5_io.c)
    target_link_libraries(record_hdf5_program PRIVATE PkgConfig::HDF5_PARALLEL MPI::MPI_C)
  endif()
endif()
