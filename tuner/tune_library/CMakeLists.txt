warptune_library(tune_library warptune_tuning warptune_lookup warptune_spec_starter)
target_include_directories(warptune_tune_library PUBLIC ${PROJECT_SOURCE_DIR}/tuner/include)

warptune_public_library(warptune_tune tune abi/symbols.map abi/tune.cpp)
target_include_directories(warptune_tune PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tuner/include>)
target_link_libraries(warptune_tune PRIVATE warptune_tune_library)
add_dependencies(warptune_tune warptune-compiler warptune-worker)
