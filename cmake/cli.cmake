# The command line sees the public headers only. Each cli/cmd_NAME.c is the command NAME.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main(_mpi)?\\.c$")
set(commands "")
foreach(source IN LISTS cli_sources)
  if(source MATCHES "/cmd_([a-z]+)\\.c$")
    string(APPEND commands "CLI_COMMAND(${CMAKE_MATCH_1})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT cli/commands.inc CONTENT "${commands}")

add_library(rankscope_cli OBJECT ${cli_sources})
target_include_directories(rankscope_cli PRIVATE ${PROJECT_BINARY_DIR}/cli)
target_link_libraries(rankscope_cli PUBLIC rankscope_static)

add_executable(rankscope cli/main.c)
target_link_libraries(rankscope PRIVATE rankscope_cli)
