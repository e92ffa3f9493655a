# Writes the traces that the tests of the space view, in viewer/tests, check against.
if(RANKSCOPE_TESTS AND NOT RANKSCOPE_SANITIZE)
  add_executable(space_traces tests/viewer/space_traces.c)
  target_link_libraries(space_traces PRIVATE test_support)
  set_target_properties(space_traces PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  add_dependencies(test_programs space_traces)
endif()
