# For bench/gpu.sh.
add_executable(chrome_generate EXCLUDE_FROM_ALL bench/chrome_generate.c)
target_include_directories(chrome_generate PRIVATE src)
target_link_libraries(chrome_generate PRIVATE rankscope_static rankscope_dependencies)
