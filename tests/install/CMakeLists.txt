add_test(NAME install.example COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/example-test.sh ${PROJECT_BINARY_DIR}
                                      "$<$<BOOL:${SENONE_HAS_CUDA}>:${CMAKE_CUDA_COMPILER}>")
