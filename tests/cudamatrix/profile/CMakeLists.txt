find_package(nlohmann_json REQUIRED)
senone_test(profile . senone_cudamatrix senone_test_support nlohmann_json::nlohmann_json)
add_test(NAME profile.command COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command-test.sh $<TARGET_FILE:senone>)
