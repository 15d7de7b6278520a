senone_test(packed . senone_cudamatrix senone_io senone_test_support)
target_sources(packed-test PRIVATE ../guarded-matrix.cc)
# They visit every cell of the large matrices.
set_source_files_properties(../guarded-matrix.cc reference.cc PROPERTIES COMPILE_OPTIONS -O2)

foreach(instruction_set baseline avx2)
  add_test(NAME packed.${instruction_set} COMMAND packed-test --gtest_filter=PackedOpTest.*/cpu_*)
  set_tests_properties(packed.${instruction_set} PROPERTIES ENVIRONMENT SENONE_CPU_ISA=${instruction_set})
endforeach()
