include(${PROJECT_SOURCE_DIR}/cmake/OpenBlas.cmake)
find_path(OPENBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)

senone_library(cudamatrix .)
target_sources(senone_cudamatrix PRIVATE cpu/cpu-device.cc cpu/cpu-random.cc cpu/parallel.cc cpu/cpu-identity.cc
                                         launch/gpu-shapes.cc ops/arguments.cc ops/copy.cc ops/overlap.cc
                                         ops/pending-product.cc ops/product-tiles.cc ops/products.cc)
senone_kernels(senone_cudamatrix ops/elementwise.cc ops/rearrange.cc ops/reductions.cc ops/searches.cc
                                 ops/tap-products.cc ops/vector-products.cc)
target_include_directories(senone_cudamatrix SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(senone_cudamatrix PRIVATE Senone::OpenBLAS ${CMAKE_DL_LIBS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(senone_cudamatrix PRIVATE cpu/amx-block.cc cpu/bf16-products.cc)
endif()

find_path(LAPACK_INCLUDE_DIR lapack.h REQUIRED)  # Only the declarations: OpenBLAS holds the routines.
target_include_directories(senone_cudamatrix SYSTEM PRIVATE ${LAPACK_INCLUDE_DIR})
target_sources(senone_cudamatrix PRIVATE cpu/lapack-solver.cc io/kaldi-compressed.cc io/kaldi-read.cc io/kaldi-write.cc
  packed/cu-packed-matrix.cc packed/factorizations.cc packed/operand-checks.cc packed/scratch.cc)
# Without fused products, the codes are Kaldi's on every instruction set.
set_source_files_properties(io/kaldi-compressed.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
senone_kernels(senone_cudamatrix packed/covariance.cc packed/packed-copy.cc packed/packed-ops.cc
  packed/packed-products.cc)
find_package(nlohmann_json REQUIRED)
file(GLOB profile_sources CONFIGURE_DEPENDS profile/*.cc)
target_sources(senone_cudamatrix PRIVATE ${profile_sources} tuning/tuner.cc tuning/tuning-database.cc)
senone_embed_text(senone_cudamatrix ShippedTuningJson tuning/shipped.json)
# It is all headers, so the installed library does not need it.
target_link_libraries(senone_cudamatrix PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(SENONE_HAS_CUDA)
  target_sources(senone_cudamatrix PRIVATE cuda/cublas-products.cc cuda/cuda-device.cc cuda/cuda-support.cc
                                           cuda/cuda-random.cu cuda/cuda-solver.cc cuda/tiled-product.cc
                                           cuda/built-for.cu cuda/nccl-collective.cc)
  target_link_libraries(senone_cudamatrix PRIVATE CUDA::cudart_static)
else()
  target_sources(senone_cudamatrix PRIVATE cpu/no-cuda.cc)
endif()
