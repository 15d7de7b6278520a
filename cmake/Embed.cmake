# senone_embed(TARGET FUNCTION FOLDER): compiles FOLDER's .toml files into TARGET. They are returned by
# `std::vector<NetworkFile> senone::FUNCTION()`, under their names without the extension.
function(senone_embed target function folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(path IN LISTS files)
    get_filename_component(name ${path} NAME_WLE)
    file(READ ${path} text)
    string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "nnet/network-file.h"
namespace senone {
std::vector<NetworkFile> @function@() { return {
@entries@}; }
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()

# senone_embed_text(TARGET FUNCTION FILE): compiles FILE into TARGET, as `std::string_view senone::FUNCTION()`.
function(senone_embed_text target function path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace senone {
std::string_view @function@() { return R"text(@text@)text"; }
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
