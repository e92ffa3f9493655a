foreach(tool darshan_read darshan_generate)
  add_executable(${tool} EXCLUDE_FROM_ALL bench/${tool}.c)
  target_include_directories(${tool} PRIVATE src)
  target_link_libraries(${tool} PRIVATE rankscope_static rankscope_dependencies)
endforeach()
if(TARGET test_programs)
  add_dependencies(test_programs darshan_generate)
endif()

# Only `cmake --install build --component compat` installs these, as they shadow Darshan's own.
foreach(tool parser dxt-parser convert merge diff)
  install(PROGRAMS python/compat/bin/darshan-${tool} TYPE BIN COMPONENT compat EXCLUDE_FROM_ALL)
endforeach()
