warptune_library(formats warptune_model warptune_text warptune_spec_format warptune_lookup FOLDERS import export header)
warptune_embed(warptune_formats header_prelude BASE ${CMAKE_CURRENT_SOURCE_DIR}/header
  FILES ${CMAKE_CURRENT_SOURCE_DIR}/header/header_prelude.h)
