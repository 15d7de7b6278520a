#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>
#include <utility>

#include "cudamatrix/io/kaldi-io.h"
#include "src/tables/table-objects.h"

namespace senone {

/// Takes the entries of a table that WriteTable has opened.
class TableWriter {
 public:
  using ObjectWriter = std::function<void(std::ostream&, KaldiForm)>;
  using EntryWriter = std::function<void(std::string_view key, const ObjectWriter&)>;

  explicit TableWriter(EntryWriter write) : write_(std::move(write)) {}

  /// An object is of any type that has Write, such as a std::vector, a HostMatrix or a view on any device.
  template <class Object>
  void Add(std::string_view key, const Object& object) {
    AddEntry(key, [&object](std::ostream& out, KaldiForm form) { Write(out, form, object); });
  }

 private:
  void AddEntry(std::string_view key, const ObjectWriter& write_object);

  EntryWriter write_;
};

/// Opens the table, calls `fill` and closes the table. If anything fails it throws, and earlier files stay as they
/// were.
///
///   WriteTable("ark,scp:a.ark,a.scp", [&](TableWriter& table) { table.Add("key", values); });
void WriteTable(std::string_view wspecifier, const std::function<void(TableWriter&)>& fill);

/// The same with a second table about the first's entries, such as their lengths. If `side_wspecifier` is empty there
/// is none, and `fill` gets null for it.
void WriteTables(std::string_view wspecifier, std::string_view side_wspecifier,
                 const std::function<void(TableWriter&, TableWriter* side)>& fill);

}  // namespace senone
