warptune_library(store warptune_model SQLite::SQLite3)
