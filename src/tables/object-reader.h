#pragma once

#include <any>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-io.h"
#include "src/tables/extended-input.h"
#include "src/tables/htk-features.h"
#include "src/tables/range.h"
#include "src/tables/table-objects.h"

namespace senone {

/// Reads an object of any type that has Read. A matrix of floats may also be in HTK's form.
template <class Object>
void ReadObject(ExtendedInput& input, Object& object) {
  if constexpr (std::is_same_v<Object, HostMatrix<float>>) {
    if (HtkFeatures::StartsWith(input.Peek(2))) {
      HtkFeatures features;
      Read(input.Stream(), features);
      object = std::move(features.frames);
      return;
    }
  }
  Read(input.Stream(), object);
}

/// Reads objects from the places that a script gives, such as "a.ark:12[0:9]". It keeps the last file open, and the
/// last object that a range was cut from, since the next place is usually in one of them.
class ObjectReader {
 public:
  template <class Object>
  void ReadAt(std::string_view location, Object& object) {
    const std::string_view range = TakeRange(location);
    if (range.empty()) return ReadWhole(location, object);
    if constexpr (requires { CopyRange(range, object); }) {
      if (location != whole_location_ || whole_.type() != typeid(Object)) {
        whole_location_.clear();
        ReadWhole(location, whole_.emplace<Object>());
        whole_location_ = location;
      }
      object = CopyRange(range, std::any_cast<const Object&>(whole_));
    } else {
      throw Error("only a matrix or a vector of floats can have a range");
    }
  }

 private:
  template <class Object>
  void ReadWhole(std::string_view location, Object& object) {
    const ExtendedName name = ExtendedName::ForReading(location);
    if (!input_ || !input_->MoveTo(name)) input_.emplace(name);
    ReadObject(*input_, object);
    input_->Finish();
  }

  std::optional<ExtendedInput> input_;
  std::string whole_location_;
  std::any whole_;
};

}  // namespace senone
