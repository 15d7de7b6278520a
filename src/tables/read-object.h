#pragma once

#include <string_view>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-io.h"
#include "src/tables/extended-input.h"

namespace senone {

/// Reads the one vector or matrix behind an extended file name. An error names the file.
template <class Object>
void ReadObject(std::string_view name, Object& object) {
  ExtendedInput input(ExtendedName::ForReading(name));
  try {
    Read(input.Stream(), object);
  } catch (const Error& error) {
    throw Error(input.Name() + ": " + error.what());
  }
  input.Finish();
}

}  // namespace senone
