warptune_library(worker warptune_cupti warptune_driver warptune_spec_load)
warptune_embed(warptune_worker worker_kernel_sources BASE ${CMAKE_CURRENT_SOURCE_DIR}
               FILES ${CMAKE_CURRENT_SOURCE_DIR}/worker_kernels.cu)

warptune_helper(warptune-worker main.cpp warptune_worker)
