cmake_minimum_required(VERSION 3.22)
project(Table LANGUAGES CXX)

# The library's operations run on either device whatever compiles the file. Its own functor needs nvcc for a GPU.
option(WITH_NVCC "Compile for both devices" OFF)
if(WITH_NVCC)
  enable_language(CUDA)
  set_source_files_properties(table.cc PROPERTIES LANGUAGE CUDA)
endif()

find_package(Senone 0.1 REQUIRED)
add_executable(table table.cc)
target_link_libraries(table PRIVATE Senone::cudamatrix)
