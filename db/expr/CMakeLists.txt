warptune_library(expr warptune_base)
