#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "db/base/hash.hpp"
#include "db/base/locations.hpp"
#include "tuner/backend/mpi/cluster.hpp"
#include "tuner/process/shared_library.hpp"

namespace warptune {

namespace {

constexpr const char* on_their_own = "; or set WARPTUNE_MPI=off to let each process tune on its own";

/// Returns the number of ranks that the launcher started. mpirun's variable is read first, because inside a
/// Slurm job mpirun starts its daemons with srun. SLURM_NTASKS is not used: it is also set for a single
/// process that a batch script starts directly.
long launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto count = environment_variable(name)) return std::strtol(count->c_str(), nullptr, 10);
  }
  return 1;
}

/// A rank can start MPI only once, even from different processes, and MPI aborts the second without saying
/// why. So the first leaves a file in the folder that the launcher keeps for this job and removes afterwards.
void refuse_second_start() {
  const auto folder = environment_variable("PMIX_SERVER_TMPDIR");
  if (!folder) return;
  // The server's address tells this job from an earlier one of the same name whose folder was left behind.
  std::string rank_identity;
  for (const char* name : {"PMIX_SERVER_URI21", "PMIX_NAMESPACE", "PMIX_RANK"})
    rank_identity += environment_variable(name).value_or("") + '\n';
  const std::string marker = *folder + "/warptune-started-" + hash_text(rank_identity);
  if (std::ifstream(marker)) {
    throw Error(fmt::format(
        "an earlier 'warptune tune' has used MPI in this rank, and MPI starts only once. Give each "
        "command its own mpirun or srun, or name all the kernels in one command{}",
        on_their_own));
  }
  std::ofstream(marker).close();
}

void* load_mpi_module(long ranks) {
  const auto file = installed_file("libexec/warptune/warptune-mpi.so");
  if (!file) {
    throw Error(
        fmt::format("this is one of {} ranks, but warptune was built without MPI. Install Open MPI's "
                    "development package and build it again{}",
                    ranks, on_their_own));
  }
  // Open MPI's plugins expect its symbols to be global.
  void* module = dlopen(file->c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr) {
    throw Error(
        fmt::format("this is one of {} ranks, but MPI cannot be loaded ({}). Put the MPI that warptune "
                    "was built with on the library path{}",
                    ranks, dlerror(), on_their_own));
  }
  return module;
}

}  // namespace

std::unique_ptr<Cluster> join_cluster() {
  const std::string choice = environment_variable("WARPTUNE_MPI").value_or("auto");
  if (choice != "auto" && choice != "off")
    throw InputError("WARPTUNE_MPI takes auto or off, not '" + choice + "'");
  const long ranks = launched_ranks();
  if (ranks <= 1 || choice == "off") return nullptr;
  const auto open = library_function<decltype(&warptune_open_network)>(
      load_mpi_module(ranks), "warptune_open_network", "warptune's MPI module");
  refuse_second_start();
  auto cluster = std::make_unique<Cluster>([&] { return std::unique_ptr<Network>(open()); });
  if (cluster->placement().ranks == 1) {
    throw Error(
        fmt::format("{} ranks were started, but MPI sees only this one. Use the mpirun of the MPI that "
                    "warptune was built with, or srun --mpi=pmix{}",
                    ranks, on_their_own));
  }
  return cluster;
}

}  // namespace warptune
