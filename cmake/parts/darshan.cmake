add_executable(darshan_read EXCLUDE_FROM_ALL bench/darshan_read.c)
target_include_directories(darshan_read PRIVATE src)
target_link_libraries(darshan_read PRIVATE rankscope_static rankscope_dependencies)

# Only `cmake --install build --component compat` installs these, as they shadow Darshan's own.
foreach(tool parser dxt-parser convert merge diff)
  install(PROGRAMS python/compat/bin/darshan-${tool} TYPE BIN COMPONENT compat EXCLUDE_FROM_ALL)
endforeach()
