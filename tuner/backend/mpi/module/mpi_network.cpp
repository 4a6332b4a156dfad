#include "tuner/backend/mpi/network.hpp"

#include <mpi.h>
#include <sched.h>

#include <list>
#include <set>

#include <vector>

namespace warptune {

namespace {

RankPlacement find_placement() {
  RankPlacement placement;
  MPI_Comm_rank(MPI_COMM_WORLD, &placement.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &placement.ranks);

  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, placement.rank, MPI_INFO_NULL, &machine);
  int local_ranks = 1;
  MPI_Comm_rank(machine, &placement.local_rank);
  MPI_Comm_size(machine, &local_ranks);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(static_cast<std::size_t>(local_ranks));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  for (int rank = 0; rank < local_ranks; ++rank) {
    cpu_set_t both;
    CPU_AND(&both, &own, &all[static_cast<std::size_t>(rank)]);
    if (rank != placement.local_rank && CPU_COUNT(&both) != 0) ++placement.processor_sharers;
  }
  return placement;
}

/// MPI's default handler aborts the job on any error, so no return code needs a check.
class MpiNetwork final : public Network {
 public:
  MpiNetwork() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    placement_ = find_placement();
  }
  ~MpiNetwork() override {
    if (!abandoned_) MPI_Finalize();
  }
  MpiNetwork(const MpiNetwork&) = delete;
  MpiNetwork& operator=(const MpiNetwork&) = delete;

  RankPlacement placement() const override { return placement_; }

  void send(Message message) override {
    Transfer& transfer = outgoing_.emplace_back(Transfer{std::move(message)});
    const auto& [rank, bytes] = transfer.message;
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, 0, MPI_COMM_WORLD,
              &transfer.request);
  }

  std::optional<Message> receive() override {
    while (start_receiving()) {
    }
    // A message that is complete must not overtake an earlier one from the same rank.
    std::set<int> unfinished_ranks;
    for (auto transfer = incoming_.begin(); transfer != incoming_.end(); ++transfer) {
      if (unfinished_ranks.contains(transfer->message.rank) || !transfer->finished()) {
        unfinished_ranks.insert(transfer->message.rank);
        continue;
      }
      Message message = std::move(transfer->message);
      incoming_.erase(transfer);
      return message;
    }
    return std::nullopt;
  }

  bool sending() override {
    outgoing_.remove_if([](Transfer& transfer) { return transfer.finished(); });
    return !outgoing_.empty();
  }

  void abandon() override { abandoned_ = true; }

 private:
  struct Transfer {
    Message message;
    MPI_Request request = MPI_REQUEST_NULL;

    bool finished() {
      int done = 0;
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    }
  };

  /// Starts to receive the next message, and returns whether there is one. A probe sees a large message when
  /// only its start has arrived, so MPI_Recv would block if its sender froze.
  bool start_receiving() {
    int arrived = 0;
    MPI_Message match = MPI_MESSAGE_NULL;
    MPI_Status status;
    // Open MPI looks for a match before it reads the network, so one probe can miss what is already there.
    for (int probe = 0; probe < 2 && arrived == 0; ++probe)
      MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &match, &status);
    if (arrived == 0) return false;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    Transfer& transfer = incoming_.emplace_back(
        Transfer{{status.MPI_SOURCE, std::string(static_cast<std::size_t>(count), '\0')}});
    MPI_Imrecv(transfer.message.bytes.data(), count, MPI_BYTE, &match, &transfer.request);
    return true;
  }

  RankPlacement placement_;
  std::list<Transfer> outgoing_, incoming_;
  bool abandoned_ = false;
};

}  // namespace

}  // namespace warptune

warptune::Network* warptune_open_network() { return new warptune::MpiNetwork; }
