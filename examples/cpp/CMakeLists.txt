cmake_minimum_required(VERSION 3.22)
project(example_transpose LANGUAGES CXX)

if(NOT TARGET warptune::launch)
  find_package(warptune 0.1 REQUIRED COMPONENTS lookup launch)
endif()
find_package(Threads REQUIRED)

# This finds the CUDA runtime without nvcc. If you have nvcc, find_package(CUDAToolkit) and
# CUDA::cudart_static do the same.
find_path(CUDART_INCLUDE_DIR cuda_runtime_api.h REQUIRED
  HINTS ${WARPTUNE_CUDA_INCLUDE_DIR} ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
find_library(CUDART_LIBRARY cudart_static REQUIRED HINTS ${CUDART_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)

foreach(name transpose rotate)
  add_executable(example_${name} ${name}.cpp)
  target_compile_features(example_${name} PRIVATE cxx_std_17)
  target_include_directories(example_${name} SYSTEM PRIVATE ${CUDART_INCLUDE_DIR})
  target_link_libraries(example_${name} PRIVATE
    warptune::lookup warptune::launch ${CUDART_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} rt)
endforeach()
