warptune_library(compile warptune_process ${CMAKE_DL_LIBS})
set_source_files_properties(cuda_installations.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPTUNE_CUDA_INCLUDE_DIR="${WARPTUNE_CUDA_INCLUDE_DIR}")


add_subdirectory(nvrtc)
