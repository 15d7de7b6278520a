senone_library(test_support ${PROJECT_SOURCE_DIR}/tests/support)
target_compile_definitions(senone_test_support PRIVATE SENONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

senone_test(io io senone_io senone_test_support)
senone_test(audio audio senone_audio senone_test_support)
senone_test(features features senone_features senone_audio senone_test_support)
senone_test(corpus corpus senone_corpus senone_test_support)
senone_test(tokens tokens senone_tokens senone_test_support)
senone_test(scoring scoring senone_scoring senone_test_support)
