warptune_library(process warptune_spec warptune_pfr Threads::Threads)
target_compile_definitions(warptune_process PRIVATE WARPTUNE_VERSION="${PROJECT_VERSION}")
