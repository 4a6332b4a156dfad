warptune_library(expr warptune_json)
