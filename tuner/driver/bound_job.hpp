#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tuner/compile/program.hpp"
#include "tuner/driver/stream.hpp"

namespace warptune {

/// The parts of a Job, to be combined with |. The values are those of warptune_part.
enum JobPart : unsigned { SetupPart = 1, TimedPart = 2, FinishPart = 4, AllParts = 7 };

/// A job whose argument lists are laid out for the driver, so that queueing it allocates nothing. Every
/// argument has storage of its own size. The worker and the launch library both launch through this class.
///
/// To run a job: call `attach` once, set each `address`, call `bind_arrays`, and then `queue` at will.
///
/// A new kind of argument is one more alternative of Operand, and one more case in `argument_storage`.
class BoundJob {
 public:
  explicit BoundJob(Job job);
  // The argument lists point into this object's heap memory, so it can be moved but not copied.
  BoundJob(BoundJob&&) = default;

  /// Finds the job's kernels and symbols in `module`, which was loaded from `image`. Returns the reason if
  /// an array does not fit into its symbol.
  [[nodiscard]] std::optional<std::string> attach(std::shared_ptr<Module> module, const Image& image);
  bool attached() const { return module_ != nullptr; }

  /// Returns the address of one of Job::buffers, for the caller to set.
  DevicePointer& address(std::size_t buffer) { return addresses_[buffer]; }

  /// Returns the bytes of a scalar, for the caller to overwrite. `step` is an index into Job::steps().
  std::span<char> scalar(std::size_t step, std::size_t operand);

  /// Makes the texture of that name use the caller's own object, or again one over its array if `object` is
  /// empty.
  void use_texture(std::string_view name, std::optional<std::uint64_t> object);

  /// Does `bind_addresses`, and queues a copy of each array that has a symbol into that symbol.
  void bind_arrays(unsigned parts, Stream& stream);

  /// Brings the tensor maps, textures and structs of `parts` up to date with the addresses and the scalars.
  /// That is enough after a move to arrays with the same contents.
  void bind_addresses(unsigned parts, Stream& stream);

  /// Returns whether the first run at new addresses does slow work on the host: it makes textures, or
  /// captures host functions. Such a run must be neither verified nor timed.
  bool needs_rehearsal() const;

  /// Queues the launches of `parts`. The timed part ends with Job::copies.
  void queue(unsigned parts, Stream& stream);

  /// Returns how many launches and copies `queue` makes for `parts`.
  std::int64_t command_count(unsigned parts) const;

  /// Returns the function whose own result is the job's time, or null if the job is timed from outside.
  const KernelLaunch* self_timed_launch() const;

  /// Returns the timed kernel launch that is repeated most, or null if the job has none.
  const KernelLaunch* main_launch() const;

 private:
  struct BoundTensorMap {
    EncodedTensorMap encoded;
    const TensorMap* map = nullptr;
    std::size_t buffer = 0;
    DevicePointer encoded_for = 0;
  };
  struct BoundTexture {
    std::uint64_t object = 0;
    const Texture* texture = nullptr;
    std::size_t buffer = 0;
    DevicePointer made_for = 0;
    bool is_callers = false;
  };
  /// Each member has storage of its own, from which it is copied into the struct.
  struct BoundStruct {
    const StructArgument* layout = nullptr;
    std::size_t argument = 0;
    std::int64_t repetition = 0;
    std::vector<std::span<const char>> members;
    std::vector<std::int64_t> offsets;
    std::vector<EncodedTensorMap> storage;  ///< This type has the strictest alignment of any member.
  };
  struct BoundStep {
    JobPart part = TimedPart;
    Step* step = nullptr;
    KernelLaunch launch;
    /// The lists for even and odd repetitions, which swap arrays.
    std::array<std::vector<void*>, 2> arguments;

    std::vector<std::unique_ptr<BoundTensorMap>> maps;
    std::vector<std::unique_ptr<BoundTexture>> textures;
    std::vector<BoundStruct> structs;
  };

  void add_steps(JobPart part, std::vector<Step>& steps);
  void* argument_storage(BoundStep& bound, Operand& operand, std::int64_t repetition);
  void add_arguments(BoundStep& bound, std::int64_t repetition);
  void attach_step(BoundStep& bound, Module& module, const Image& image);
  void queue_part(unsigned part, Stream& stream);

  Job job_;  ///< Its operands are the storage of the scalars.
  std::shared_ptr<Module> module_;
  std::vector<DevicePointer> addresses_;
  std::vector<std::pair<DevicePointer, std::size_t>> symbols_;  ///< Each symbol's address, and its buffer.
  std::vector<BoundStep> steps_;
};

}  // namespace warptune
