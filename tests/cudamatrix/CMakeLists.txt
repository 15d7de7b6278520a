senone_test(cudamatrix . senone_cudamatrix)
# It visits every cell of the tall matrices.
set_source_files_properties(guarded-matrix.cc PROPERTIES COMPILE_OPTIONS -O2)

foreach(instruction_set baseline avx2)
  add_test(NAME cudamatrix.${instruction_set} COMMAND cudamatrix-test --gtest_filter=*Op*/cpu_*:InstructionSetTest.*)
  set_tests_properties(cudamatrix.${instruction_set} PROPERTIES ENVIRONMENT SENONE_CPU_ISA=${instruction_set})
endforeach()

add_subdirectory(packed)
add_subdirectory(profile)
