// Prints the number of combinations in a spec or T1 file, the number of valid candidates, and the processor
// time in seconds that it took to read the file and list them. compare.py runs this program.

#include <fmt/core.h>

#include <cstdio>
#include <ctime>

#include "db/space/space.hpp"
#include "db/spec/load/load.hpp"

int main(int argc, char** argv) try {
  using namespace warptune;
  if (argc != 2) throw InputError("usage: space_bench FILE");
  const std::clock_t start = std::clock();
  const Spec spec = load_spec(argv[1]);
  const Space space{spec, typical_gpu(90), default_problem(spec)};
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (!space.listed()) throw InputError("the space is too large to list");
  fmt::print("{:.0f} {} {}\n", space.cartesian(), space.size(), seconds);
  return 0;
} catch (const warptune::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
