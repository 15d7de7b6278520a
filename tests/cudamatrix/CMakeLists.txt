senone_library(matrix_test_support support senone_cudamatrix GTest::gtest)
senone_test(cudamatrix . senone_matrix_test_support)

foreach(instruction_set baseline avx2)
  add_test(NAME cudamatrix.${instruction_set} COMMAND cudamatrix-test --gtest_filter=*Op*/cpu_*:InstructionSetTest.*)
  set_tests_properties(cudamatrix.${instruction_set} PROPERTIES ENVIRONMENT SENONE_CPU_ISA=${instruction_set})
endforeach()

add_subdirectory(packed)
add_subdirectory(profile)
