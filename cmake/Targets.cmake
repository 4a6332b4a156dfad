# Defines the functions that declare the project's targets. Each folder is one target, built from all of the
# folder's sources.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build tree has the installed layout, so programs find their helpers the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(warptune_settings INTERFACE)
target_include_directories(warptune_settings INTERFACE ${PROJECT_SOURCE_DIR})
# Some warnings are off because GCC 12 gives false ones. It reports overlaps and uninitialised reads inside
# std::string and std::variant, and it treats the sources of a unity build as headers.
target_compile_options(warptune_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized -Wno-subobject-linkage>
  $<$<BOOL:${WARPTUNE_WERROR}>:-Werror>)
target_link_options(warptune_settings INTERFACE -Wl,--gc-sections)
if(WARPTUNE_SANITIZE)
  target_compile_options(warptune_settings INTERFACE
    -fsanitize=${WARPTUNE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(warptune_settings INTERFACE -fsanitize=${WARPTUNE_SANITIZE})
endif()

# Adds every folder directly under `parent` that has a CMakeLists.txt.
function(warptune_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# warptune_library(name dependency... [FOLDERS folder...]) declares the static library warptune_<name>. It is
# built from the sources in the current folder and in the listed sub-folders, except for *main.cpp.
function(warptune_library name)
  cmake_parse_arguments(arg "" "" FOLDERS ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.[ch]pp)
  file(GLOB sources CONFIGURE_DEPENDS *.[ch]pp ${arg_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(warptune_${name} STATIC ${sources})
  set_target_properties(warptune_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(warptune_${name} PUBLIC warptune_settings ${arg_UNPARSED_ARGUMENTS})
endfunction()

# warptune_helper(name source dependency...) declares a program in libexec/warptune that warptune starts.
function(warptune_helper name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/warptune)
endfunction()
