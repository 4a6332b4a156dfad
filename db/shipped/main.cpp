// A step of the build: warptune_build_shipped DATABASE [EXPORT]...
#include <fmt/core.h>

#include "db/formats/import/recording.hpp"
#include "db/store/store.hpp"

int main(int argc, char** argv) try {
  using namespace warptune;
  if (argc < 2) throw InputError("name the database to write");
  const std::filesystem::path database = argv[1];
  const std::filesystem::path draft = database.string() + ".tmp";
  std::filesystem::remove(draft);
  {
    Store store(draft, Store::Access::Write);
    for (const char* file : std::span(argv + 2, argv + argc)) {
      const Recording recording = read_recording(file);
      for (const RunRecord& record : recording.runs) {
        if (record.run.origin == Origin::Measured) continue;
        throw InputError(fmt::format("{} has a run that is {}; only measured runs are shipped", file,
                                     name_of(record.run.origin)));
      }
      store.add_records(recording.runs, recording.specs);
    }
  }
  std::filesystem::rename(draft, database);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
