# Builds under AddressSanitizer and UBSan, for `make sanitize` and `make fuzz`. They use clang, which has libFuzzer and
# compiles instrumented code twice as fast as g++.

if(NOT SENONE_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only)
# Instrumented loops do not vectorise, and libstdc++ 12 calls what it deprecates.
add_compile_options(-Wno-pass-failed -Wno-deprecated-declarations)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined)
if(SENONE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1)
endif()

# Only one version of LLVM's OpenMP can be installed, and it need not be the compiler's.
file(GLOB llvm_folders /usr/lib/llvm-*/lib /usr/lib/llvm-*/lib/clang/*/include)
find_path(LLVM_OPENMP_HEADERS omp.h HINTS ${llvm_folders} REQUIRED)
find_path(LLVM_OPENMP_FOLDER libomp.so HINTS ${llvm_folders} REQUIRED)
add_compile_options(-idirafter${LLVM_OPENMP_HEADERS})
add_link_options(-L${LLVM_OPENMP_FOLDER})
# Versions before 19 lack this function, which has nothing to do on a CPU.
file(CONFIGURE OUTPUT openmp-19.cc CONTENT "extern \"C\" void __kmpc_dispatch_deinit(void*, int) {}\n")
add_library(senone_openmp_19 STATIC ${PROJECT_BINARY_DIR}/openmp-19.cc)
link_libraries($<BUILD_INTERFACE:senone_openmp_19>)

# Unoptimised, most of a file's time goes to these headers, so they are compiled once for all. ccache cannot keep that.
unset(CMAKE_CXX_COMPILER_LAUNCHER)
file(CONFIGURE OUTPUT common-headers.cc CONTENT "")
add_library(senone_common_headers OBJECT ${PROJECT_BINARY_DIR}/common-headers.cc)
target_link_libraries(senone_common_headers PRIVATE fmt::fmt)
target_precompile_headers(senone_common_headers PRIVATE
  <algorithm> <chrono> <cmath> <filesystem> <fstream> <functional> <future> <map> <memory> <numeric> <optional> <random>
  <ranges> <set> <span> <sstream> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>
  <nlohmann/json.hpp>)

# The tests need the files that do arithmetic optimised, and the fuzzers do not. Without `flatten`, a loop is compiled
# once, and not for each instruction set.
set(sanitized_loop_flags -O1 -Dflatten=noinline)
if(SENONE_FUZZ)
  set(sanitized_loop_flags -O0)
endif()
file(GLOB loops_outside_kernels cudamatrix/cpu/*.cc nnet/components/*-cpu.cc src/augmentation/*.cc src/features/*.cc
                                tests/cudamatrix/support/*.cc)

# senone_sanitize_loops(FILE... [DIRECTORY FOLDER])
function(senone_sanitize_loops)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS ${sanitized_loop_flags})
  set_property(SOURCE ${ARGN} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

function(senone_finish_sanitizing folder)
  senone_sanitize_loops(${loops_outside_kernels} DIRECTORY ${folder})
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets senone_common_headers senone_openmp_19)
  foreach(target IN LISTS targets)
    target_precompile_headers(${target} REUSE_FROM senone_common_headers)
  endforeach()
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    senone_finish_sanitizing(${child})
  endforeach()
endfunction()
cmake_language(DEFER CALL senone_finish_sanitizing ${PROJECT_SOURCE_DIR})
