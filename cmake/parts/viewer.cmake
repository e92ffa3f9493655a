# These write the inputs that the browser tests in viewer/tests know by heart.
if(RANKSCOPE_TESTS AND NOT RANKSCOPE_SANITIZE)
  foreach(kind traces logs)
    add_executable(viewer_${kind} tests/viewer/${kind}.c)
    target_link_libraries(viewer_${kind} PRIVATE test_support)
    set_target_properties(viewer_${kind} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_dependencies(test_programs viewer_${kind})
  endforeach()
endif()
