warptune_library(json warptune_base)
