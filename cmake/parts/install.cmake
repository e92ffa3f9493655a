# Nothing installed names its prefix, so the tree can be moved.
if(NOT TARGET rankscope_shared)
  return()
endif()
include(CMakePackageConfigHelpers)

install(TARGETS rankscope)
if(TARGET rankscope-mpi)
  install(TARGETS rankscope-mpi)
endif()
install(TARGETS rankscope_shared EXPORT rankscope INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/rankscope TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)
# The source archive has these, for the font and the viewer that are built in.
install(FILES vendor/DejaVuSans.txt viewer/dist/licenses.txt OPTIONAL
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rankscope)
write_basic_package_version_file(rankscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT rankscope NAMESPACE rankscope:: FILE rankscope-config.cmake
        DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/rankscope-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})
configure_file(packaging/rankscope.pc.in rankscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rankscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(OUTPUT rankscope.1
                   COMMAND bash ${PROJECT_SOURCE_DIR}/packaging/man-page.sh $<TARGET_FILE:rankscope>
                           > rankscope.1
                   DEPENDS rankscope packaging/man-page.sh)
add_custom_target(man_page ALL DEPENDS rankscope.1)
install(FILES ${PROJECT_BINARY_DIR}/rankscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.sh RENAME rankscope
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
configure_file(packaging/modulefile.in modulefile @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/modulefile RENAME ${PROJECT_VERSION}
        DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/rankscope)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rankscope authors")
set(CPACK_PACKAGE_DESCRIPTION "It opens OTF2 traces, Darshan logs and PerfMon files, shows them in
a browser, and names what cost the time.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
