# What `make install` lays out, and `make dist` starts from.

include(GNUInstallDirs)

# Keeps the installed program on the OpenMP build of OpenBLAS, whichever build the system prefers.
set_target_properties(senone PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS senone)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/senone)
install(DIRECTORY egs DESTINATION ${CMAKE_INSTALL_DATADIR}/senone USE_SOURCE_PERMISSIONS PATTERN work EXCLUDE)
