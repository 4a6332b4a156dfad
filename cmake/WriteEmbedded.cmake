# Writes the C++ source for warptune_embed (see Embed.cmake). It runs as a script during the build.
string(REPLACE "|" ";" files "${FILES}")
set(rows "")
foreach(file IN LISTS files)
  file(RELATIVE_PATH name ${BASE} ${file})
  if(name MATCHES "^\\.\\./")
    cmake_path(GET file FILENAME name)
  endif()
  file(SIZE ${file} size)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
list(LENGTH files count)
file(WRITE ${OUTPUT} "#include <array>
#include \"db/base/embedded_file.hpp\"
namespace warptune {
std::span<const EmbeddedFile> ${FUNCTION}() {
  static constexpr std::array<EmbeddedFile, ${count}> files{{
${rows}  }};
  return files;
}
}
")
