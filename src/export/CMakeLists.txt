find_package(tomlplusplus REQUIRED)

# ONNX's own library needs all of protobuf, which would slow the start of every command. So its classes are made from
# its schema, for the lite run time, and linked statically. That happens now so that the linters find the header.
find_file(ONNX_SCHEMA onnx/onnx.proto REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_library(PROTOBUF_LITE libprotobuf-lite.a REQUIRED)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/onnx.pb.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ONNX_SCHEMA} ${PROTOC})
cmake_path(GET ONNX_SCHEMA PARENT_PATH schema_folder)
execute_process(COMMAND ${PROTOC} --proto_path=${schema_folder} --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${ONNX_SCHEMA}
                COMMAND_ERROR_IS_FATAL ANY)

senone_library(export . senone_model senone_nnet1)
target_sources(senone_export PRIVATE ${classes})
set_source_files_properties(${classes} PROPERTIES COMPILE_OPTIONS "-O1;-w" SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(senone_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(senone_export PRIVATE ${PROTOBUF_LITE} tomlplusplus::tomlplusplus)
# SentencePiece's library holds another version of protobuf under the same names, and must not be given ours.
target_link_options(senone_export INTERFACE LINKER:--exclude-libs,libprotobuf-lite.a:libsenone_export.a:libz.a)
