warptune_library(cli warptune_replay warptune_reports warptune_spec_starter nlohmann_json::nlohmann_json
                 CLI11::CLI11 warptune_capture FOLDERS commands commands/database)
target_compile_definitions(warptune_cli PUBLIC WARPTUNE_VERSION="${PROJECT_VERSION}")

add_executable(warptune_command warptune_main.cpp)
set_target_properties(warptune_command PROPERTIES OUTPUT_NAME warptune)
target_link_libraries(warptune_command PRIVATE warptune_cli)
add_dependencies(warptune_command warptune-capture)
