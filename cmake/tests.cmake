# Every tests/AREA/NAME_test.{c,sh} is the test AREA_NAME_test. A "labels:" comment near its top
# says where it runs: "threads" also under TSan, "once" in the optimised build only, "sanitized" under
# ASan only.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC src tests)
target_link_libraries(test_support PUBLIC rankscope_static rankscope_dependencies PkgConfig::CMOCKA)

file(GLOB test_files CONFIGURE_DEPENDS tests/*/*_test.c tests/*/*_test.sh)
foreach(file IN LISTS test_files)
  string(REGEX MATCH "([^/]+)/([^/]+)\\.(c|sh)$" unused ${file})
  set(area ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
  set(language ${CMAKE_MATCH_3})

  file(STRINGS ${file} labels REGEX "labels:" LIMIT_COUNT 1 LIMIT_INPUT 1024)
  string(REGEX REPLACE ".*labels:" "" labels "${labels}")
  if((RANKSCOPE_SANITIZE AND labels MATCHES "once") OR
     (NOT RANKSCOPE_SANITIZE AND labels MATCHES "sanitized") OR
     (RANKSCOPE_SANITIZE STREQUAL "thread" AND NOT labels MATCHES "threads"))
    continue()
  endif()

  if(language STREQUAL "sh")
    if(TARGET ${name})
      set(name ${name}_sh)
    endif()
    add_test(NAME ${name} COMMAND bash ${file})
  else()
    add_executable(${name} EXCLUDE_FROM_ALL ${file})
    add_dependencies(test_programs ${name})
    file(GLOB helpers CONFIGURE_DEPENDS tests/${area}/*.c)
    list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
    if(helpers AND NOT area STREQUAL "support")
      if(NOT TARGET test_${area}_helpers)
        add_library(test_${area}_helpers STATIC EXCLUDE_FROM_ALL ${helpers})
        target_link_libraries(test_${area}_helpers PUBLIC test_support)
      endif()
      target_link_libraries(${name} PRIVATE test_${area}_helpers)
    endif()
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_test(NAME ${name} COMMAND ${name})
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
                       "RANKSCOPE=$<TARGET_FILE:rankscope>;RANKSCOPE_SOURCE=${PROJECT_SOURCE_DIR}")
endforeach()
target_compile_definitions(test_support PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
