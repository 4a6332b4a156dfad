if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(tuning warptune_tuning)
add_dependencies(tuning_tests warptune-compiler warptune-cpu-worker)
