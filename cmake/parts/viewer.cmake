# These write the inputs that the browser tests in viewer/tests know by heart.
if(RANKSCOPE_TESTS AND NOT RANKSCOPE_SANITIZE)
  foreach(kind traces logs)
    add_executable(viewer_${kind} tests/viewer/${kind}.c)
    target_link_libraries(viewer_${kind} PRIVATE test_support)
    set_target_properties(viewer_${kind} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_dependencies(test_programs viewer_${kind})
  endforeach()

  # Each file of viewer/tests is a test. They are among the longest, so they start first.
  file(GLOB viewer_tests CONFIGURE_DEPENDS viewer/tests/*.test.mjs)
  foreach(file IN LISTS viewer_tests)
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME viewer_${name}_test COMMAND node ${file})
    set_tests_properties(viewer_${name}_test PROPERTIES COST 100 TIMEOUT 600
                         ENVIRONMENT RANKSCOPE=$<TARGET_FILE:rankscope>)
  endforeach()

  # The main views in Firefox, whose WebGL needs an X server.
  foreach(name timeline space)
    add_test(NAME viewer_${name}_firefox_test
             COMMAND xvfb-run -a node ${PROJECT_SOURCE_DIR}/viewer/tests/${name}.test.mjs)
    set_tests_properties(viewer_${name}_firefox_test PROPERTIES COST 100 TIMEOUT 600
                         ENVIRONMENT "RANKSCOPE=$<TARGET_FILE:rankscope>;VIEWER_BROWSER=firefox"
                         RESOURCE_LOCK x_server)
  endforeach()
endif()
