warptune_library(lookup warptune_store warptune_spec_format nlohmann_json::nlohmann_json)
target_include_directories(warptune_lookup PUBLIC ${PROJECT_SOURCE_DIR}/db/include)

# warptune_public_library(target alias symbols.map source...): a shared library that exports nothing but the
# C functions in its version script.
function(warptune_public_library target alias symbols)
  add_library(${target} SHARED ${ARGN})
  add_library(warptune::${alias} ALIAS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/db/include>)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${symbols})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${alias} VERSION 1.0.0 SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${symbols})
endfunction()

warptune_public_library(warptune lookup abi/symbols.map abi/database.cpp abi/answer.cpp)
target_link_libraries(warptune PRIVATE warptune_lookup)
target_compile_definitions(warptune PRIVATE WARPTUNE_VERSION="${PROJECT_VERSION}")
