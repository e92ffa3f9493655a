cmake_minimum_required(VERSION 3.20)
project(rankscope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Tells you why your parallel job is slow")

option(RANKSCOPE_TESTS "Build the tests" OFF)
option(RANKSCOPE_FUZZ "Build the fuzz targets (needs Clang)" OFF)
option(RANKSCOPE_WERROR "Treat warnings as errors" OFF)
option(RANKSCOPE_STATIC_ARCHIVE "Link libarchive into the program if there is a static one" OFF)
set(RANKSCOPE_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would make results differ between processors.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -ffp-contract=off
                    -Wno-missing-field-initializers $<$<BOOL:${RANKSCOPE_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/viewer.cmake)

# What every target but the preloaded recorder is built with.
add_library(rankscope_checks INTERFACE)
if(RANKSCOPE_SANITIZE)
  set(sanitize -fsanitize=${RANKSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(rankscope_checks INTERFACE ${sanitize})
  target_link_options(rankscope_checks INTERFACE ${sanitize})
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/record/(preload|tracer|mpiio)/")
add_library(rankscope_objects OBJECT ${library_sources} ${viewer_assets})
target_include_directories(rankscope_objects PRIVATE include src)
target_link_libraries(rankscope_objects PRIVATE rankscope_dependencies rankscope_checks)
set_source_files_properties(src/base/version.c PROPERTIES
                            COMPILE_DEFINITIONS RKS_VERSION="${PROJECT_VERSION}")

add_library(rankscope_static STATIC $<TARGET_OBJECTS:rankscope_objects>)
target_include_directories(rankscope_static INTERFACE include)
# We use libarchive for tar and zip alone. Its shared build loads libxml2 and ICU, which doubles the time
# that the program takes to start.
if(RANKSCOPE_STATIC_ARCHIVE)
  find_library(STATIC_ARCHIVE libarchive.a)
  pkg_check_modules(UNPACKERS QUIET IMPORTED_TARGET liblzma libzstd nettle)
endif()
if(STATIC_ARCHIVE AND UNPACKERS_FOUND)
  target_link_libraries(rankscope_static PRIVATE ${STATIC_ARCHIVE} PkgConfig::UNPACKERS)
endif()
target_link_libraries(rankscope_static PRIVATE rankscope_dependencies PUBLIC rankscope_checks)

if(NOT RANKSCOPE_SANITIZE)
  add_library(rankscope_shared SHARED $<TARGET_OBJECTS:rankscope_objects>)
  target_link_libraries(rankscope_shared PRIVATE rankscope_dependencies)
  # Hidden visibility is not enough: GCC exports functions that it compiles for several processors.
  file(STRINGS packaging/symbols.txt symbols)
  file(CONFIGURE OUTPUT symbols.map CONTENT "{ global: @symbols@; local: *; };" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/symbols.txt)
  target_link_options(rankscope_shared PRIVATE LINKER:--no-undefined
                      LINKER:--version-script=${PROJECT_BINARY_DIR}/symbols.map)
  set_target_properties(rankscope_shared PROPERTIES OUTPUT_NAME rankscope EXPORT_NAME rankscope
                        VERSION ${PROJECT_VERSION} SOVERSION 0
                        LINK_DEPENDS ${PROJECT_BINARY_DIR}/symbols.map)
endif()

include(cmake/cli.cmake)

enable_testing()
add_custom_target(test_programs)
if(RANKSCOPE_TESTS)
  include(cmake/tests.cmake)
endif()
if(RANKSCOPE_FUZZ)
  include(cmake/fuzz.cmake)
endif()

file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
