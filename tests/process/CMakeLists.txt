if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(process warptune_process)
add_dependencies(process_tests warptune-compiler)
