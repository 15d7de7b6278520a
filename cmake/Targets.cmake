# How a folder becomes a library or a test program.

find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

# senone_library(NAME FOLDER [dependency...]): the static library senone_NAME, from the .cc files in FOLDER.
function(senone_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(senone_${name} STATIC ${sources})
  target_include_directories(senone_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(senone_${name} PUBLIC fmt::fmt ${ARGN})
endfunction()

# senone_kernels(TARGET FILE...): adds files that call the launchers. nvcc, when present, compiles them for both devices.
function(senone_kernels target)
  target_sources(${target} PRIVATE ${ARGN})
  if(SENONE_HAS_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
    set_target_properties(${target} PROPERTIES CUDA_STANDARD_REQUIRED OFF)
  elseif(SENONE_SANITIZE)
    senone_sanitize_loops(${ARGN})
  endif()
endfunction()

# senone_test(NAME FOLDER [dependency...]): the GoogleTest program NAME-test, from the .cc files in FOLDER.
function(senone_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name}-test ${sources})
  target_link_libraries(${name}-test PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  # Tests spend their time in the libraries, so optimising their own code only slows the build.
  target_compile_options(${name}-test PRIVATE -O0)
  set_target_properties(${name}-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                                                UNITY_BUILD ${SENONE_UNITY_TESTS} UNITY_BUILD_BATCH_SIZE 0)
  gtest_discover_tests(${name}-test DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
