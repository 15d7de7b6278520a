senone_test(commands . senone_io senone_cudamatrix senone_test_support)
add_dependencies(commands-test senone)
