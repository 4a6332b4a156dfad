warptune_library(launcher warptune_lookup warptune_spec_load warptune_compile warptune_driver)
target_include_directories(warptune_launcher PUBLIC ${PROJECT_SOURCE_DIR}/tuner/include)

warptune_public_library(warptune_launch launch abi/symbols.map abi/launch.cpp abi/streams.cpp)
target_include_directories(warptune_launch PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tuner/include>)
target_link_libraries(warptune_launch PRIVATE warptune_launcher)
add_dependencies(warptune_launch warptune-compiler)
