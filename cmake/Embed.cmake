# warptune_embed(target function BASE dir FILES file...) embeds the files' contents in `target`, and defines
# this function to return them:
#   std::span<const warptune::EmbeddedFile> warptune::<function>();
# Each file is named by its path relative to BASE, or by its file name if it lies elsewhere.
function(warptune_embed target function)
  cmake_parse_arguments(arg "" BASE FILES ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.embedded.cpp)
  string(REPLACE ";" "|" files "${arg_FILES}")
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} -DBASE=${arg_BASE} -DFILES=${files}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake
    DEPENDS ${arg_FILES} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
