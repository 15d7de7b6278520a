# The OpenMP build of OpenBLAS shares our threads; any other would fight them for the cores.
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)

senone_library(cudamatrix .)
target_sources(senone_cudamatrix PRIVATE cpu/cpu-device.cc cpu/cpu-random.cc cpu/parallel.cc launch/gpu-shapes.cc
                                         ops/arguments.cc ops/copy.cc ops/products.cc)
senone_kernels(senone_cudamatrix ops/elementwise.cc ops/rearrange.cc ops/reductions.cc ops/searches.cc
                                 ops/vector-products.cc)
target_include_directories(senone_cudamatrix SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(senone_cudamatrix PRIVATE ${OPENBLAS_LIBRARY})

if(SENONE_HAS_CUDA)
  target_sources(senone_cudamatrix PRIVATE cuda/cublas-products.cc cuda/cuda-device.cc cuda/cuda-support.cc
                                           cuda/cuda-random.cu)
  target_link_libraries(senone_cudamatrix PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  target_sources(senone_cudamatrix PRIVATE cpu/no-cuda.cc)
endif()
