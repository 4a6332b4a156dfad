warptune_library(capture warptune_cupti warptune_spec_starter)

# The driver loads this into the program that is being watched.
add_library(warptune-capture MODULE module/injection.cpp module/launch_recorder.cpp)
target_link_libraries(warptune-capture PRIVATE warptune_capture)
target_include_directories(warptune-capture SYSTEM PRIVATE ${WARPTUNE_CUDA_INCLUDE_DIR})
target_link_options(warptune-capture PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(warptune-capture PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/warptune)
