warptune_library(base warptune_fmt ${CMAKE_DL_LIBS})
target_include_directories(warptune_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
