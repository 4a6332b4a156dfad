# Each commands/<name>.cpp defines `Command <name>_command()`.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
set(declarations "")
set(calls "")
foreach(file ${commands})
  cmake_path(GET file STEM name)
  string(APPEND declarations "Command ${name}_command();\n")
  string(APPEND calls "${name}_command(), ")
endforeach()
configure_file(command_list.cpp.in command_list.cpp @ONLY)

warptune_library(cli warptune_cluster warptune_replay warptune_reports warptune_spec_starter nlohmann_json::nlohmann_json CLI11::CLI11)
target_sources(warptune_cli PRIVATE ${commands} ${CMAKE_CURRENT_BINARY_DIR}/command_list.cpp)

add_executable(warptune_command main.cpp)
set_target_properties(warptune_command PROPERTIES OUTPUT_NAME warptune)
target_link_libraries(warptune_command PRIVATE warptune_cli)
