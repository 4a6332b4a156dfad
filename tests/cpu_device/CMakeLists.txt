if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_library(cpu_device warptune_driver warptune_test_support)
file(GLOB prelude CONFIGURE_DEPENDS prelude/*)
warptune_embed(warptune_cpu_device cpu_prelude_files BASE ${CMAKE_CURRENT_SOURCE_DIR}/prelude FILES ${prelude})
target_compile_definitions(warptune_cpu_device PRIVATE
  WARPTUNE_HOST_COMPILER="${CMAKE_CXX_COMPILER}" WARPTUNE_SANITIZE="${WARPTUNE_SANITIZE}")

add_executable(warptune-cpu-worker main.cpp)
target_link_libraries(warptune-cpu-worker PRIVATE warptune_cpu_device warptune_worker)
