#pragma once

#include <gmock/gmock.h>

#include "cudamatrix/error.h"

namespace senone {

/// Matches a callable that throws an Error whose message holds each of `parts`.
template <typename... Parts>
auto ThrowsError(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace senone
