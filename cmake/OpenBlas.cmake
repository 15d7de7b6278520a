# The target Senone::OpenBLAS, if the library is found. The installed package runs this too, on its user's machine.

# The OpenMP build of OpenBLAS shares our threads; any other would fight them for the cores.
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp)
if(OPENBLAS_LIBRARY AND NOT TARGET Senone::OpenBLAS)
  add_library(Senone::OpenBLAS UNKNOWN IMPORTED)
  set_target_properties(Senone::OpenBLAS PROPERTIES IMPORTED_LOCATION "${OPENBLAS_LIBRARY}")
endif()
