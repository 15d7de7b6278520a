find_package(nlohmann_json REQUIRED)
pkg_check_modules(kissfft REQUIRED kissfft-float)
pkg_check_modules(sentencepiece REQUIRED IMPORTED_TARGET sentencepiece)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# Static, so that no command starts later for it.
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
senone_library(io io nlohmann_json::nlohmann_json PkgConfig::utf8proc ${ZLIB_ARCHIVE})
senone_library(audio audio senone_io PkgConfig::sndfile PkgConfig::soxr)
senone_library(tokens tokens senone_io PkgConfig::sentencepiece)
target_link_libraries(senone_tokens PRIVATE nlohmann_json::nlohmann_json)
senone_library(scoring scoring senone_tokens)

senone_library(lm lm senone_io)

senone_library(tables tables senone_cudamatrix senone_io)
senone_library(nnet1 nnet1 senone_nnet senone_tables)
senone_kernels(senone_nnet1 nnet1/final-scores.cc)
senone_library(nnet1_training nnet1/training senone_nnet1)
senone_library(rbm nnet1/rbm senone_nnet1_training)
senone_kernels(senone_rbm nnet1/rbm/contrastive-divergence.cc)
senone_library(corpus corpus senone_audio senone_features senone_tables)
target_link_libraries(senone_corpus PRIVATE nlohmann_json::nlohmann_json)
senone_library(speaker_backend speakers/backend senone_tables)
senone_kernels(senone_speaker_backend speakers/backend/row-ops.cc)

senone_library(features features senone_cudamatrix)
# A fused product would round otherwise than Kaldi's does, and otherwise on each instruction set.
target_compile_options(senone_features PRIVATE -ffp-contract=off)
senone_library(extraction extraction senone_features senone_tables)
senone_library(augmentation augmentation senone_audio)
# KISS FFT's C++ form is a header, so there is nothing to link.
target_include_directories(senone_augmentation SYSTEM PRIVATE ${kissfft_INCLUDE_DIRS})
foreach(library senone_features senone_augmentation)
  # Otherwise every complex product in an FFT is followed by a test for NaN.
  target_compile_options(${library} PRIVATE -fcx-limited-range)
endforeach()

senone_library(model model senone_nnet senone_audio senone_features senone_tokens)
target_link_libraries(senone_model PRIVATE nlohmann_json::nlohmann_json)
senone_embed(senone_model Presets model/presets)

# libcurl and OpenSSL are loaded on first use, so only their headers are needed.
pkg_check_modules(download REQUIRED libcurl libcrypto)
find_package(tomlplusplus REQUIRED)
senone_library(published published senone_model)
target_include_directories(senone_published SYSTEM PRIVATE ${download_INCLUDE_DIRS})
target_link_libraries(senone_published PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

senone_library(inference inference senone_model senone_corpus senone_nnet1)
senone_library(decoding decoding senone_inference senone_lm senone_scoring)
target_link_libraries(senone_decoding PRIVATE nlohmann_json::nlohmann_json)
senone_kernels(senone_decoding decoding/frame-scores.cc)
senone_library(speakers speakers senone_inference senone_speaker_backend)
senone_library(reports reports senone_cudamatrix senone_io)
target_link_libraries(senone_reports PRIVATE nlohmann_json::nlohmann_json)
senone_library(cluster cluster senone_cudamatrix senone_io)
senone_library(training training senone_augmentation senone_cluster senone_decoding senone_reports senone_scoring
                                 senone_speakers)
target_link_libraries(senone_training PRIVATE nlohmann_json::nlohmann_json)
add_subdirectory(export)

senone_library(bench bench senone_training)
target_link_libraries(senone_bench PRIVATE nlohmann_json::nlohmann_json)
senone_embed(senone_bench BenchNetworks bench/networks)
