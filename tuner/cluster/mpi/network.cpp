#include "tuner/cluster/network.hpp"

#include <mpi.h>
#include <sched.h>

#include <list>
#include <vector>

namespace warptune {

namespace {

Seat find_seat() {
  Seat seat;
  MPI_Comm_rank(MPI_COMM_WORLD, &seat.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &seat.ranks);

  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, seat.rank, MPI_INFO_NULL, &machine);
  int local_ranks = 1;
  MPI_Comm_rank(machine, &seat.local_rank);
  MPI_Comm_size(machine, &local_ranks);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(static_cast<std::size_t>(local_ranks));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  for (int rank = 0; rank < local_ranks; ++rank) {
    cpu_set_t both;
    CPU_AND(&both, &own, &all[static_cast<std::size_t>(rank)]);
    if (rank != seat.local_rank && CPU_COUNT(&both) != 0) ++seat.processor_sharers;
  }
  return seat;
}

/// MPI's default handler aborts the job on any error, so no return code needs a check.
class MpiNetwork final : public Network {
 public:
  MpiNetwork() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    seat_ = find_seat();
  }
  ~MpiNetwork() override {
    if (!abandoned_) MPI_Finalize();
  }
  MpiNetwork(const MpiNetwork&) = delete;
  MpiNetwork& operator=(const MpiNetwork&) = delete;

  Seat seat() const override { return seat_; }

  void send(Message message) override {
    Leaving& leaving = leaving_.emplace_back(Leaving{std::move(message.bytes)});
    MPI_Isend(leaving.bytes.data(), static_cast<int>(leaving.bytes.size()), MPI_BYTE, message.rank, 0,
              MPI_COMM_WORLD, &leaving.request);
  }

  std::optional<Message> receive() override {
    int arrived = 0;
    MPI_Status status;
    // Open MPI looks for a match before it reads the network, so one probe can miss what is already there.
    for (int look = 0; look < 2 && arrived == 0; ++look) {
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    }
    if (arrived == 0) return std::nullopt;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    Message message{status.MPI_SOURCE, std::string(static_cast<std::size_t>(count), '\0')};
    MPI_Recv(message.bytes.data(), count, MPI_BYTE, message.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

  bool sending() override {
    leaving_.remove_if([](Leaving& leaving) {
      int done = 0;
      MPI_Test(&leaving.request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    });
    return !leaving_.empty();
  }

  void abandon() override { abandoned_ = true; }

 private:
  struct Leaving {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  Seat seat_;
  std::list<Leaving> leaving_;
  bool abandoned_ = false;
};

}  // namespace

}  // namespace warptune

warptune::Network* warptune_open_network() { return new warptune::MpiNetwork; }
