find_package(nlohmann_json REQUIRED)

foreach(driver matrix-driver model-driver network-driver published-driver)
  add_executable(${driver} ${driver}.cc)
  target_link_libraries(${driver} PRIVATE senone_nnet nlohmann_json::nlohmann_json)
  target_compile_options(${driver} PRIVATE -O0)
  set_target_properties(${driver} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
target_link_libraries(model-driver PRIVATE senone_model)
target_link_libraries(published-driver PRIVATE senone_published)

add_test(NAME oracle COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR}/venv/bin/python)
# It is the longest, so its cost makes it start first.
set_tests_properties(oracle PROPERTIES COST 100 SKIP_RETURN_CODE 77 ENVIRONMENT SENONE_BUILD=${PROJECT_BINARY_DIR})
