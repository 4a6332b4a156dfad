# CMake reads this file right after project() when pip builds the package.

# pip has put NVIDIA's headers among the build's Python packages, which are on the prefix path.
find_path(WARPTUNE_CUDA_INCLUDE_DIR nvrtc.h PATH_SUFFIXES nvidia/cu13/include
  NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)

# scripts/wheel collects the licences of the libraries that it compiles in.
if(WARPTUNE_LICENCES)
  install(DIRECTORY ${WARPTUNE_LICENCES}/ DESTINATION share/doc/warptune)
endif()
