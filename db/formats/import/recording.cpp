#include "db/formats/import/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/formats/import/format_reader.hpp"
#include "db/text/text_reader.hpp"

namespace warptune {

Recording read_recording(const std::filesystem::path& file) {
  const std::array readers{native_reader(), kernel_tuner_reader(), t4_reader(), wisdom_reader()};
  constexpr std::string_view expected =
      "a Kernel Tuner cache, a T4 file, a wisdom file or a JSON export of warptune";
  TextReader text(file, max_recording_bytes);
  JsonReader json(file_source(file, [&] { return text.next(); }));
  json.next_document();
  if (json.peek() != JsonKind::Object) json.refuse("this is not {}", expected);
  bool is_t1 = false;
  for (json.enter_object(); json.next_key();) {
    is_t1 = is_t1 || json.key() == "ConfigurationSpace";
    if (std::ranges::none_of(readers, [&](const auto& reader) { return reader->read_member(json); }))
      json.skip();
  }
  const auto* reader = std::ranges::find_if(readers, &FormatReader::has_results);
  if (reader != readers.end()) (*reader)->read_following_lines(json);
  json.finish();

  const auto finish = [&] {
    if (reader != readers.end()) return (*reader)->finish();
    if (is_t1)
      throw InputError("this is a T1 tuning problem, which holds no results; give it to `warptune tune`");
    throw InputError(fmt::format("this is not {}: it has no 'cache', 'results' or 'runs'", expected));
  };
  Recording recording = with_context([&] { return file.string(); }, finish);
  recording.file = file;

  if (json.ended_open() && recording.format == RecordingFormat::KernelTuner) {
    recording.runs.front().run.finished = false;
    recording.note("its run was interrupted");
  }

  return recording;
}

}  // namespace warptune
