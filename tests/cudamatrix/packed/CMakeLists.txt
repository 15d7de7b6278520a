senone_test(packed . senone_matrix_test_support senone_io senone_test_support)
# It visits every cell of the large matrices.
set_source_files_properties(reference.cc PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

foreach(instruction_set baseline avx2)
  add_test(NAME packed.${instruction_set} COMMAND packed-test --gtest_filter=PackedOpTest.*/cpu_*)
  set_tests_properties(packed.${instruction_set} PROPERTIES ENVIRONMENT SENONE_CPU_ISA=${instruction_set})
endforeach()
