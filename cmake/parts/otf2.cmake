add_executable(otf2-read EXCLUDE_FROM_ALL bench/otf2_read.c)
target_include_directories(otf2-read PRIVATE src)
target_link_libraries(otf2-read PRIVATE rankscope_static rankscope_dependencies)
target_link_options(otf2-read PRIVATE LINKER:--as-needed)
