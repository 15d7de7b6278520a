#pragma once

#include <stdexcept>

namespace senone {

/// A failure that a user can act on. The message names the operation or file, and the values at fault.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace senone
