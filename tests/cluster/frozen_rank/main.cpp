// A job of three ranks over the real MPI module. Rank 1 starts to send a large message and then freezes. Rank
// 2 sends a large message and then a small one. Rank 0 prints what it gets from each.

#include <dlfcn.h>
#include <unistd.h>

#include <iostream>

#include "db/base/locations.hpp"
#include "tuner/backend/mpi/cluster.hpp"
#include "tuner/process/shared_library.hpp"

namespace {

using warptune::Cluster;
using warptune::Network;

constexpr double timeout_s = 4;
constexpr double patience_s = 60;
constexpr std::size_t large_bytes = 4'000'000;

std::unique_ptr<Network> open_network() {
  const auto file = warptune::installed_file("libexec/warptune/warptune-mpi.so");
  void* module = dlopen(file.value_or("warptune-mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  return std::unique_ptr<Network>(warptune::library_function<decltype(&warptune_open_network)>(
      module, "warptune_open_network", "the MPI module")());
}

void freeze_while_sending() {
  const std::unique_ptr<Network> network = open_network();
  // Rank 0's message makes the connection, so that the start of the reply leaves at once.
  while (!network->receive()) usleep(1000);
  network->send({0, std::string(large_bytes, 'x')});
  pause();
}

void send_two_messages() {
  Cluster cluster(open_network, timeout_s);
  cluster.receive(0, patience_s);
  cluster.send(0, std::string(large_bytes, 'x'));
  cluster.send(0, "small");
}

void print_messages() {
  Cluster cluster(open_network, timeout_s);
  for (const int rank : {1, 2}) cluster.send(rank, "start");
  for (const int rank : {2, 2, 1}) {
    const std::optional<std::string> bytes = cluster.receive(rank, patience_s);
    std::cout << "rank " << rank << ": " << (bytes ? std::to_string(bytes->size()) : "no") << " bytes"
              << (cluster.fell_silent(rank) ? ", silent\n" : "\n") << std::flush;
  }
}

}  // namespace

int main() {
  const std::optional<std::string> rank = warptune::environment_variable("OMPI_COMM_WORLD_RANK");
  if (rank == "0") print_messages();
  if (rank == "1") freeze_while_sending();
  if (rank == "2") send_two_messages();
  // A failure makes mpirun end the other ranks.
  return 1;
}
