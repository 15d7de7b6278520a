#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/tables/table-reader.h"

namespace senone {

/// Looks objects up by key. An archive, which may be a pipe, is read only as far as needed, and what is passed over is
/// kept. Its options bound that: "s" promises sorted keys, "s,cs" sorted lookups too, and "o" one lookup for each key.
template <class Object>
class RandomAccessTableReader {
 public:
  explicit RandomAccessTableReader(std::string_view rspecifier) : reader_(rspecifier) {}

  /// Null if the key is absent. The object lasts until the next call.
  const Object* Find(std::string_view key) {
    if (found_ == nullptr || key != asked_) {
      found_ = reader_.script() != nullptr ? FindInScript(key) : FindInArchive(key);
      asked_ = key;
    }
    return found_;
  }

  /// Of the archive or the script, for messages.
  const std::string& Name() const { return reader_.Name(); }

 private:
  const Object* FindInScript(std::string_view key) {
    found_ = nullptr;
    const Script::Entry* entry = reader_.script()->Find(key);
    return entry != nullptr && reader_.ReadScriptEntry(*entry, objects_, object_) ? &object_ : nullptr;
  }

  const Object* FindInArchive(std::string_view key) {
    const Specifier& options = reader_.specifier();
    const bool in_step = options.sorted && options.called_sorted;
    if (in_step && key < asked_) {
      throw Error(
          fmt::format("{}: the option 'cs' promises sorted lookups, but '{}' comes after '{}'", Name(), key, asked_));
    }
    found_ = nullptr;
    if (options.once) kept_.erase(asked_);
    if (in_step) kept_.erase(kept_.begin(), kept_.lower_bound(key));
    if (const auto kept = kept_.find(key); kept != kept_.end()) return &kept->second;
    while (!(options.sorted && last_read_ >= key) && reader_.Next(object_)) {
      if (options.sorted && reader_.Key() <= last_read_) {
        throw Error(fmt::format("{}: the option 's' promises sorted keys, but '{}' comes after '{}'", Name(),
                                reader_.Key(), last_read_));
      }
      last_read_ = reader_.Key();
      if (in_step && last_read_ < key) continue;
      const auto [kept, is_new] = kept_.emplace(last_read_, std::exchange(object_, {}));
      if (!is_new) throw Error(fmt::format("{}: duplicate key '{}'", Name(), last_read_));
      if (last_read_ == key) return &kept->second;
    }
    return nullptr;
  }

  TableReader reader_;
  ObjectReader objects_;
  Object object_{};
  std::map<std::string, Object, std::less<>> kept_;
  std::string last_read_;
  std::string asked_;
  const Object* found_ = nullptr;
};

}  // namespace senone
