#pragma once

#include <warptune/launch.h>

#include <span>

#include "db/lookup/call_log.hpp"
#include "tuner/driver/bound_job.hpp"

namespace warptune {

/// The configuration that lookup chose for one size, with its BoundJob. The plan checks the caller's
/// arguments against the spec and puts them into that job. After its construction it allocates nothing,
/// unless it throws.
class LaunchPlan {
 public:
  struct Array {
    const Buffer* buffer = nullptr;
    DevicePointer* address = nullptr;  ///< The place in the job that holds the array's address.
    unsigned parts = 0;                ///< The parts of the job that use the array in the current launch.
    unsigned direct_parts = 0;         ///< Those that use it other than through a texture.
    bool passed = false;               ///< Whether the caller passed it to the current launch.
    bool read_only = false;            ///< Whether the caller passed it as const.
  };
  /// What a LaunchContext has given the plan. Both are null before the first launch.
  struct Code {
    const Image* image = nullptr;
    const Module* module = nullptr;  ///< The module that the job is attached to.
  };

  explicit LaunchPlan(Choice choice);
  LaunchPlan(const LaunchPlan&) = delete;
  LaunchPlan& operator=(const LaunchPlan&) = delete;

  const Choice& choice() const { return choice_; }
  BoundJob& job() { return job_; }
  Code& code() { return code_; }
  std::span<Array> arrays() { return arrays_; }
  std::unique_ptr<CallCounter>& counter() { return counter_; }  ///< It is null unless calls are recorded.

  /// Returns whether an argument is a whole struct. The plan must then have its image before `bind`.
  bool takes_whole_struct(std::span<const warptune_argument> arguments) const;

  /// Takes the caller's arguments, and returns zero. If an array is less aligned than this configuration
  /// needs, it returns the alignment to look up instead. Throws InputError if the arguments suit no
  /// configuration.
  std::int64_t bind(std::span<const warptune_argument> arguments);

  /// Throws InputError if an array that `parts` use is missing, too short, or read-only although they write
  /// it. Call `bind` first.
  void check_arrays(unsigned parts, std::span<const warptune_argument> arguments);

 private:
  struct Scalar {
    const Argument* argument = nullptr;
    ElementType type = ElementType::I32;
    std::string from_spec;    ///< The bytes that it has unless the caller passes it.
    std::vector<char*> uses;  ///< Its storage in each launch that takes it.
    bool passed = false;

    void set(std::string_view bytes) const {
      for (char* storage : uses) bytes.copy(storage, from_spec.size());
    }
  };

  struct TextureUse {
    const Texture* texture = nullptr;
    std::size_t buffer = 0;
    unsigned part = 0;
    bool passed = false;  ///< Whether the caller passed a texture object of its own.
  };
  struct StructUse {
    const Step* step = nullptr;
    const StructArgument* layout = nullptr;
    std::size_t argument = 0;
    std::vector<std::int64_t> offsets;  ///< Empty until the struct is first passed whole.
  };

  void add_step(JobPart part, const Step& step, std::size_t step_index);
  void bind_one(const warptune_argument& given, std::int64_t& lower_alignment);
  bool bind_texture(const warptune_argument& given);
  bool bind_struct(const warptune_argument& given, std::int64_t& lower_alignment);
  void add_part(JobPart part, const std::vector<Step>& steps, std::size_t& step_index);
  void add_scalar(const ScalarOperand& operand, std::span<char> storage);
  Array* array_named(std::string_view name);
  void bind_array(Array& array, const warptune_argument& given) const;
  void bind_scalar(const warptune_argument& given);

  Choice choice_;
  BoundJob job_;
  Code code_;
  std::unique_ptr<CallCounter> counter_;
  std::vector<Array> arrays_;
  std::vector<Scalar> scalars_;  ///< The scalars that at least one launch takes.
  std::vector<TextureUse> textures_;
  std::vector<StructUse> structs_;
};

}  // namespace warptune
