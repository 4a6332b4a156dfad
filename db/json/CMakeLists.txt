warptune_library(json warptune_base nlohmann_json::nlohmann_json)
