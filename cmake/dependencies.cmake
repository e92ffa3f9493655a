find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET otf2>=3.0 libdeflate zlib libarchive json-c
                  sqlite3 libpng libxxhash libutf8proc libisal libdw libelf)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)
find_path(CIVETWEB_INCLUDE_DIR civetweb.h REQUIRED)
# For its demangler.
find_library(IBERTY_LIBRARY iberty PATH_SUFFIXES lib64 REQUIRED)
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)

add_library(rankscope_dependencies INTERFACE)
target_include_directories(rankscope_dependencies SYSTEM INTERFACE ${CIVETWEB_INCLUDE_DIR}
                           ${IBERTY_INCLUDE_DIR})
target_link_libraries(rankscope_dependencies INTERFACE PkgConfig::LIBRARIES BZip2::BZip2
                      ${CIVETWEB_LIBRARY} ${IBERTY_LIBRARY} Threads::Threads m)
add_link_options(LINKER:--as-needed)

# It only saves time, so it is not required.
find_program(CMAKE_C_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER "")
endif()
