find_package(Threads REQUIRED)
find_package(SQLite3 3.31 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt 8 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(warptune_fmt INTERFACE)
target_link_libraries(warptune_fmt INTERFACE $<IF:$<BOOL:${WARPTUNE_STATIC_FMT}>,fmt::fmt-header-only,fmt::fmt>)

if(WARPTUNE_TUNER)
  find_package(CLI11 2 REQUIRED)
  find_package(Eigen3 REQUIRED NO_MODULE)

  find_path(WARPTUNE_PFR_INCLUDE_DIR boost/pfr/core.hpp HINTS ${BOOST_ROOT} ENV BOOST_ROOT PATH_SUFFIXES include)
  if(NOT WARPTUNE_PFR_INCLUDE_DIR)
    message(FATAL_ERROR "Boost.PFR, a header-only part of Boost 1.75 and later, was not found. Install "
                        "libboost-dev (libboost1.81-dev on Debian 12). Where that is too old, as on Ubuntu 22.04, "
                        "unpack a newer Boost or github.com/boostorg/pfr, and set BOOST_ROOT to its folder. "
                        "Lookup alone builds without it, with -DWARPTUNE_TUNER=OFF.")
  endif()
  add_library(warptune_pfr INTERFACE)
  target_include_directories(warptune_pfr SYSTEM INTERFACE ${WARPTUNE_PFR_INCLUDE_DIR})

  # Only headers are needed: NVRTC and the driver are loaded at run time. FindCUDAToolkit is not used,
  # because in a tree without nvcc it can pair one version's headers with another's library.
  set(WARPTUNE_CUDA_ROOT "" CACHE PATH "A CUDA toolkit, or any tree with its include and lib folders")
  find_path(WARPTUNE_CUDA_INCLUDE_DIR nvrtc.h
    HINTS ${WARPTUNE_CUDA_ROOT} ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
  if(NOT WARPTUNE_CUDA_INCLUDE_DIR OR NOT EXISTS ${WARPTUNE_CUDA_INCLUDE_DIR}/cuda.h)
    message(FATAL_ERROR "nvrtc.h and cuda.h were not found. Run scripts/quickstart, which fetches them; "
                        "or set WARPTUNE_CUDA_ROOT; or build lookup alone with -DWARPTUNE_TUNER=OFF.")
  endif()
  add_library(warptune_cuda_headers INTERFACE)
  target_include_directories(warptune_cuda_headers SYSTEM INTERFACE ${WARPTUNE_CUDA_INCLUDE_DIR})
  target_link_libraries(warptune_cuda_headers INTERFACE ${CMAKE_DL_LIBS})
endif()
