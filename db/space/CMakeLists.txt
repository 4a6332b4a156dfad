warptune_library(space warptune_spec)
