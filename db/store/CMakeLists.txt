warptune_library(store warptune_model warptune_text SQLite::SQLite3 ZLIB::ZLIB)
