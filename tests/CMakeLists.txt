find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(cudamatrix)
add_subdirectory(nnet)
add_subdirectory(src)
add_subdirectory(bin)
add_subdirectory(egs)
add_subdirectory(oracle)
