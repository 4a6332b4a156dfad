if(NOT WARPTUNE_TUNER)
  return()
endif()
warptune_tests(space warptune_space warptune_spec_load)
