if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(tune_library warptune_tune warptune_command_fixture)
