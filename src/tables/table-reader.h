#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "src/tables/master-label-file.h"
#include "src/tables/object-reader.h"
#include "src/tables/script.h"
#include "src/tables/specifier.h"

namespace senone {

/// Reads a table's entries in their order:
///
///   TableReader reader("scp:feats.scp");
///   for (HostMatrix<float> features; reader.Next(features);) Use(reader.Key(), features);
class TableReader {
 public:
  explicit TableReader(std::string_view rspecifier);

  /// False after the last entry. An object is of any type that has Read. Errors name the file and the key; with the
  /// option "p" they are warnings, and the script's entry or the rest of the archive is left out.
  template <class Object>
  bool Next(Object& object) {
    if (labels_) return NextLabels(object);
    if (archive_) return NextInArchive([&] { ReadObject(*archive_, object); });
    while (entries_read_ < std::ssize(script_->Entries())) {
      const Script::Entry& entry = script_->Entries()[entries_read_++];
      key_ = entry.key;
      if (ReadScriptEntry(entry, objects_, object)) return true;
    }
    return false;
  }

  const std::string& Key() const { return key_; }
  /// Of the archive or the script, for messages.
  const std::string& Name() const;
  /// How many entries there are in all, if the rest are like those read so far. 0 for an archive in a pipe.
  int64_t EstimateCount() const;

  const Specifier& specifier() const { return specifier_; }
  /// Null unless the table is a script, whose entries may be read in any order.
  Script* script() { return script_ ? &*script_ : nullptr; }
  /// False if the option "p" leaves the entry out. Threads may call it at once, each with its own `objects`.
  template <class Object>
  bool ReadScriptEntry(const Script::Entry& entry, ObjectReader& objects, Object& object) const {
    return TryScriptEntry(entry, [&] { objects.ReadAt(entry.location, object); });
  }

 private:
  template <class Object>
  bool NextLabels(Object& object) {
    if constexpr (std::is_same_v<Object, std::vector<int32_t>>) {
      return labels_->Next(key_, object);
    } else if constexpr (std::is_same_v<Object, Posterior>) {
      std::vector<int32_t> alignment;
      if (!labels_->Next(key_, alignment)) return false;
      object = Posterior::OfAlignment(alignment);
      return true;
    } else {
      throw Error(Name() + ": a label file can stand only for alignments or posteriors");
    }
  }

  bool NextInArchive(const std::function<void()>& read_object);
  bool ReadKey();
  bool TryScriptEntry(const Script::Entry& entry, const std::function<void()>& read_object) const;

  Specifier specifier_;
  /// One of these three is set.
  std::optional<ExtendedInput> archive_;
  std::optional<Script> script_;
  std::optional<MasterLabelFile> labels_;
  ObjectReader objects_;
  int64_t entries_read_ = 0;
  bool ended_ = false;
  std::string key_;
};

}  // namespace senone
