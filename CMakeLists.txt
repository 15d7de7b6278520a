cmake_minimum_required(VERSION 3.22)
project(Senone VERSION 0.1.0 LANGUAGES CXX)

option(SENONE_CUDA "Build the GPU back end when nvcc is found" ON)
option(SENONE_TESTS "Build the tests" ON)
option(SENONE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

add_subdirectory(cudamatrix)
add_subdirectory(nnet)
add_subdirectory(src)
add_subdirectory(bin)
include(cmake/Install.cmake)
if(SENONE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
