#pragma once

#include <string>
#include <string_view>

#include "cudamatrix/error.h"

namespace senone {

/// Gives what `work` gives, and puts `label` in front of its error unless it is there already.
template <class Work>
auto WithErrorLabel(const std::string& label, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    const bool labelled = std::string_view(error.what()).starts_with(label + ": ");
    throw Error(labelled ? error.what() : label + ": " + error.what());
  }
}

}  // namespace senone
