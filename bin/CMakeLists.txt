find_package(Boost REQUIRED COMPONENTS program_options)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(senone ${sources})
target_link_libraries(senone PRIVATE senone_bench senone_speaker_backend senone_training Boost::program_options)
set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS SENONE_VERSION="${PROJECT_VERSION}")
