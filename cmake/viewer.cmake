# Sets viewer_assets to a C file that holds the built viewer. The source archive brings one.
set(viewer ${PROJECT_SOURCE_DIR}/viewer)
if(EXISTS ${viewer}/dist/assets.c)
  set(viewer_assets ${viewer}/dist/assets.c)
  return()
endif()

find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${viewer}/package-lock.json)
if(${viewer}/package-lock.json IS_NEWER_THAN ${viewer}/node_modules/.package-lock.json)
  execute_process(COMMAND ${NPM} ci --no-audit --no-fund --prefer-offline --loglevel=error
                  WORKING_DIRECTORY ${viewer} COMMAND_ERROR_IS_FATAL ANY)
endif()

set(viewer_assets ${PROJECT_BINARY_DIR}/viewer/assets.c)
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${viewer}/src/*)
add_custom_command(OUTPUT ${viewer_assets}
                   COMMAND ${NODE} ${viewer}/build.mjs ${PROJECT_BINARY_DIR}/viewer
                   DEPENDS ${viewer_sources} ${viewer}/build.mjs ${viewer}/index.html
                           ${viewer}/package-lock.json
                   COMMENT "Bundling the viewer")
