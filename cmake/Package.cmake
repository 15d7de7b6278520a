# The Debian package that `make deb` makes. It holds the program without cudamatrix, whose users need a compiler anyway.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME senone)
set(CPACK_PACKAGE_CONTACT "The Senone project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "trains speech recognisers and speaker models")
set(CPACK_PACKAGE_DESCRIPTION "Senone trains and runs speech models on a CPU or an NVIDIA GPU, and stands in for\nKaldi's nnet1 tools.")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};program;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
# These are loaded on first use, so they are not found from the program. So are CUDA's, which have no one name.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libcurl4, libssl3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, curl, espeak-ng, openmpi-bin | mpich")
include(CPack)
