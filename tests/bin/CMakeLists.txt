senone_test(commands . senone_model senone_nnet1 senone_test_support)
add_dependencies(commands-test senone)
target_compile_definitions(commands-test PRIVATE SENONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
