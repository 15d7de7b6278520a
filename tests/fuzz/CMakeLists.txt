senone_library(fuzzer driver senone_test_support)

# senone_fuzzer(NAME dependency...): the program fuzz-NAME, from NAME.cc. A short run of it is a test.
function(senone_fuzzer name)
  add_executable(fuzz-${name} ${name}.cc)
  target_link_libraries(fuzz-${name} PRIVATE senone_fuzzer senone_io ${ARGN})
  target_compile_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer LINKER:--wrap=popen)
  add_test(NAME fuzz.${name} COMMAND fuzz-${name} -seed=1 -runs=300 -close_fd_mask=2
                                     -artifact_prefix=${CMAKE_CURRENT_BINARY_DIR}/ ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

senone_fuzzer(tables senone_tables)
senone_fuzzer(nnet1 senone_nnet1)
senone_fuzzer(models senone_model senone_reports)
# The rest of its library would double the build.
target_sources(fuzz-models PRIVATE ${PROJECT_SOURCE_DIR}/src/training/checkpoint.cc)
senone_fuzzer(arpa senone_lm)
senone_fuzzer(lists senone_corpus senone_speaker_backend senone_tokens)
