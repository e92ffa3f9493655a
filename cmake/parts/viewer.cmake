# Writes the traces that the browser tests in viewer/tests know by heart.
if(RANKSCOPE_TESTS AND NOT RANKSCOPE_SANITIZE)
  add_executable(viewer_traces tests/viewer/traces.c)
  target_link_libraries(viewer_traces PRIVATE test_support)
  set_target_properties(viewer_traces PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  add_dependencies(test_programs viewer_traces)
endif()
