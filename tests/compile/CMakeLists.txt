if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(compile warptune_nvrtc)
add_dependencies(compile_tests warptune-compiler)
