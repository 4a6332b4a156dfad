warptune_library(process warptune_spec Threads::Threads)
