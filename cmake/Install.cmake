# What `make install` lays out: the components `program` and `cudamatrix`.

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

# Keeps the installed program on the OpenMP build of OpenBLAS, whichever build the system prefers.
set_target_properties(senone PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS senone)
set(kaldi_dir ${CMAKE_INSTALL_LIBEXECDIR}/senone/kaldi)
file(RELATIVE_PATH installed_program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/senone/kaldi ${CMAKE_INSTALL_FULL_BINDIR}/senone)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package/kaldi)
foreach(tool IN LISTS kaldi_tools)
  file(CREATE_LINK ${installed_program} ${PROJECT_BINARY_DIR}/package/kaldi/${tool} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/kaldi/ DESTINATION ${kaldi_dir})
install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/senone)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/senone)
install(DIRECTORY egs DESTINATION ${CMAKE_INSTALL_DATADIR}/senone USE_SOURCE_PERMISSIONS PATTERN work EXCLUDE)
install(FILES bin/completion/senone.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME senone)
install(FILES bin/completion/senone.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# zsh looks in the first folder under /usr/local, and on Debian in the second under /usr.
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr$")
    set(zsh_folder vendor-completions)
  endif()
]])
install(FILES bin/completion/_senone DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}")

# cudamatrix, for find_package(Senone). Its headers get a folder of their own because Kaldi's have the same names.
include(CMakePackageConfigHelpers)
set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/senone)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Senone)

# Users compile the launchers with their own functors, so they need the launchers' flags.
list(JOIN launcher_host_flags "," joined_launcher_host_flags)
set(user_cuda_flags ${launcher_cuda_flags} -Xcompiler=${joined_launcher_host_flags})
foreach(flag IN LISTS launcher_host_flags)
  target_compile_options(senone_cudamatrix INTERFACE $<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:${flag}>>)
endforeach()
foreach(flag IN LISTS user_cuda_flags)
  target_compile_options(senone_cudamatrix INTERFACE $<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:${flag}>>)
endforeach()
target_compile_features(senone_cudamatrix INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
target_link_options(senone_cudamatrix INTERFACE $<INSTALL_INTERFACE:$<HOST_LINK:-fopenmp>>)
set_target_properties(senone_cudamatrix PROPERTIES EXPORT_NAME cudamatrix)

install(TARGETS senone_cudamatrix EXPORT SenoneTargets COMPONENT cudamatrix INCLUDES DESTINATION ${header_dir})
# The headers in cuda/ and those of the x86 products are the back ends' own, and include other libraries'.
install(DIRECTORY cudamatrix DESTINATION ${header_dir} COMPONENT cudamatrix
        FILES_MATCHING PATTERN *.h PATTERN *.cuh PATTERN cuda EXCLUDE PATTERN kaldi-binary.h EXCLUDE
        REGEX "(amx-block|bf16-blocks)\\.h" EXCLUDE)
install(EXPORT SenoneTargets NAMESPACE Senone:: DESTINATION ${package_dir} COMPONENT cudamatrix)
configure_file(cmake/SenoneConfig.cmake.in package/SenoneConfig.cmake @ONLY)
write_basic_package_version_file(package/SenoneConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/OpenBlas.cmake ${PROJECT_BINARY_DIR}/package/SenoneConfig.cmake
              ${PROJECT_BINARY_DIR}/package/SenoneConfigVersion.cmake
        DESTINATION ${package_dir} COMPONENT cudamatrix)
