# kh_embed(TARGET FOLDER) defines web::embeddedAssets() with the text of each file in FOLDER.
function(kh_embed target folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND entries "    Asset{\"${name}\", R\"asset(${text})asset\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded_assets.cpp @ONLY CONTENT [[
#include <array>

#include "web/assets.h"

std::span<const kh::web::Asset> kh::web::embeddedAssets() {
  static constexpr std::array assets = {
@entries@  };
  return assets;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_assets.cpp)
endfunction()
