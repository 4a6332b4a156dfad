if(NOT WARPTUNE_TUNER)
  return()
endif()
# One library stands in for both the driver and CUPTI.
add_library(warptune_mock_cupti SHARED mock/mock_cupti.cpp)
target_link_libraries(warptune_mock_cupti PUBLIC warptune_settings ${CMAKE_DL_LIBS})
set_target_properties(warptune_mock_cupti PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock-drivers/cupti)
add_executable(warptune-watched-program mock/watched_program.cpp)
target_link_libraries(warptune-watched-program PRIVATE warptune_mock_cupti)

warptune_tests(capture warptune_capture warptune_command_fixture)
target_include_directories(capture_tests SYSTEM PRIVATE ${WARPTUNE_CUDA_INCLUDE_DIR})
add_dependencies(capture_tests warptune-watched-program)
