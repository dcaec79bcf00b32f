# Embeds the scripts and styles of the pages, as the source file NFR_PAGE_ASSETS.

file(GLOB assets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/report/page/*.js
                                   ${PROJECT_SOURCE_DIR}/src/share/report/page/*.css)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set(cases "")
foreach(asset IN LISTS assets)
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} content)
  string(APPEND cases "  if (name == \"${name}\") return R\"asset(${content})asset\";\n")
endforeach()
set(NFR_PAGE_ASSETS ${PROJECT_BINARY_DIR}/generated/page_assets.cpp)
file(CONFIGURE OUTPUT ${NFR_PAGE_ASSETS} @ONLY CONTENT [[
#include "report/page/assets.hpp"

std::string_view nfr::report::page_asset(std::string_view name) {
@cases@  return {};
}
]])
