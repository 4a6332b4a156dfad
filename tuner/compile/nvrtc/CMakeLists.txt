warptune_library(nvrtc warptune_compile warptune_spec_format warptune_cuda_headers)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS headers/*)
warptune_embed(warptune_nvrtc standard_headers BASE ${CMAKE_CURRENT_SOURCE_DIR}/headers FILES ${headers})

warptune_helper(warptune-compiler main.cpp warptune_nvrtc)
