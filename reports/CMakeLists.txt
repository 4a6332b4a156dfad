warptune_library(reports warptune_lookup warptune_text warptune_fmt nlohmann_json::nlohmann_json FOLDERS data analysis explain html)

file(GLOB_RECURSE page_files CONFIGURE_DEPENDS web/*)
include(ChartLibrary.cmake)
warptune_embed(warptune_reports report_files BASE ${CMAKE_CURRENT_SOURCE_DIR}/web FILES ${page_files} ${chart_library})
