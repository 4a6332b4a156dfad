if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(spec warptune_spec_starter)
add_dependencies(spec_tests warptune_command warptune-compiler warptune-cpu-worker)
