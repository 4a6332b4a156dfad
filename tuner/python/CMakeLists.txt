# The extension uses Python's limited API, so one build serves Python 3.10 and later. Without Python's headers it is
# left out, and calls of a warptune.Kernel take longer.
find_package(Python3 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python3_Development.Module_FOUND)
  message(WARNING "Python's headers were not found, so calls of a warptune.Kernel will be slower")
  return()
endif()

add_library(warptune_python_calls MODULE calls.cpp)
target_link_libraries(warptune_python_calls PRIVATE warptune_settings Python3::Module)
target_include_directories(warptune_python_calls PRIVATE ${PROJECT_SOURCE_DIR}/tuner/include ${PROJECT_SOURCE_DIR}/db/include)
target_compile_definitions(warptune_python_calls PRIVATE Py_LIMITED_API=0x030A0000)
target_link_options(warptune_python_calls PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
set_target_properties(warptune_python_calls PROPERTIES OUTPUT_NAME _calls PREFIX "" SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warptune)
