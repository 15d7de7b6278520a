find_package(nlohmann_json REQUIRED)
senone_test(profile . senone_cudamatrix senone_test_support nlohmann_json::nlohmann_json)
