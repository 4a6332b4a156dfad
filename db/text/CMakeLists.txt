warptune_library(text warptune_base ZLIB::ZLIB)
