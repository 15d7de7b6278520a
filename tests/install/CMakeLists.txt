add_test(NAME install.example COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/example-test.sh ${PROJECT_BINARY_DIR}
                                      "$<$<BOOL:${SENONE_HAS_CUDA}>:${CMAKE_CUDA_COMPILER}>")
foreach(form prefix deb bundle)
  add_test(NAME install.${form} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/program-test.sh ${PROJECT_BINARY_DIR} ${form})
  set_tests_properties(install.${form} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
