find_package(nlohmann_json REQUIRED)

add_executable(network-driver network-driver.cc)
target_link_libraries(network-driver PRIVATE senone_nnet nlohmann_json::nlohmann_json)
target_compile_options(network-driver PRIVATE -O0)
set_target_properties(network-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME oracle COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR}/venv/bin/python)
set_tests_properties(oracle PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "SENONE_NETWORK_DRIVER=$<TARGET_FILE:network-driver>;SENONE=$<TARGET_FILE:senone>")

add_executable(packed-driver packed-driver.cc)
target_link_libraries(packed-driver PRIVATE senone_cudamatrix)
target_compile_options(packed-driver PRIVATE -O0)
set_target_properties(packed-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set_property(TEST oracle APPEND PROPERTY ENVIRONMENT SENONE_PACKED_DRIVER=$<TARGET_FILE:packed-driver>)
