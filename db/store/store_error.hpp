#pragma once

#include <string>

#include "db/base/error.hpp"

namespace warptune {

class StoreError : public Error {
 public:
  enum class Cause { Missing, Locked, Damaged, Newer, NotOurs, ReadOnly, Full, Io };
  StoreError(Cause cause, const std::string& message) : Error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace warptune
