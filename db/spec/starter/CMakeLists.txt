warptune_library(spec_starter warptune_spec_load)
warptune_embed(warptune_spec_starter schema_files BASE ${CMAKE_CURRENT_SOURCE_DIR}
               FILES ${CMAKE_CURRENT_SOURCE_DIR}/warptune.schema.json)
