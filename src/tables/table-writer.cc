#include "src/tables/table-writer.h"

#include <algorithm>
#include <ostream>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/tables/extended-name.h"
#include "src/tables/extended-output.h"
#include "src/tables/script.h"
#include "src/tables/specifier.h"

namespace senone {
namespace {

using Fill = std::function<void(TableWriter&)>;

KaldiForm FormOf(const Specifier& specifier) { return specifier.text ? KaldiForm::kText : KaldiForm::kBinary; }

/// Waiting for the disk would take longer than making most tables does, and they can be made again.
void WriteTableFile(std::string_view name, const std::function<void(std::ostream&)>& write) {
  WriteExtended(name, write, Durability::kLeftToSystem);
}

/// `script` may be null.
void WriteArchive(const Specifier& specifier, std::ostream* script, const Fill& fill) {
  const auto check_script = [script](bool flush) {
    if (script != nullptr && !(flush ? script->flush() : *script)) throw Error("the script has failed");
  };
  WriteTableFile(*specifier.archive, [&](std::ostream& archive) {
    TableWriter writer([&](std::string_view key, const TableWriter::ObjectWriter& write_object) {
      archive << key << ' ';
      if (script != nullptr) *script << key << ' ' << *specifier.archive << ':' << archive.tellp() << '\n';
      write_object(archive, FormOf(specifier));
      if (specifier.flush) archive.flush();
      check_script(specifier.flush);
    });
    fill(writer);
    // Before the archive replaces an earlier one, which an earlier script would then no longer fit.
    check_script(/*flush=*/true);
  });
}

void WriteFilesOfScript(const Specifier& specifier, const Fill& fill) {
  Script script(*specifier.script);
  TableWriter writer([&](std::string_view key, const TableWriter::ObjectWriter& write_object) {
    if (const Script::Entry* entry = script.Find(key)) {
      WriteTableFile(entry->location, [&](std::ostream& out) { write_object(out, FormOf(specifier)); });
    } else if (!specifier.permissive) {
      throw Error(fmt::format("{}: names no file for the key '{}'", script.Name(), key));
    }
  });
  fill(writer);
}

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code unresolved;
  const std::filesystem::path resolved = weakly_canonical(absolute(a), unresolved);
  return a == b || (!unresolved && resolved == weakly_canonical(absolute(b), unresolved));
}

}  // namespace

void TableWriter::AddEntry(std::string_view key, const ObjectWriter& write_object) {
  if (key.empty() || std::ranges::any_of(key, [](unsigned char c) { return c <= ' '; })) {
    throw Error(fmt::format("'{}' cannot be the key of a table: it must be one word", key));
  }
  write_(key, [&](std::ostream& out, KaldiForm form) {
    try {
      write_object(out, form);
    } catch (const Error& error) {
      throw Error(fmt::format("key '{}': {}", key, error.what()));
    }
  });
}

void WriteTable(std::string_view wspecifier, const Fill& fill) {
  const Specifier specifier = Specifier::Parse(wspecifier);
  if (specifier.labels) throw Error(fmt::format("'{}': a label file can only be read", wspecifier));
  if (!specifier.script) return WriteArchive(specifier, nullptr, fill);
  if (!specifier.archive) return WriteFilesOfScript(specifier, fill);
  if (ExtendedName::ForWriting(*specifier.archive).kind != ExtendedName::Kind::kFile ||
      IsSameFile(*specifier.archive, *specifier.script)) {
    throw Error(fmt::format("'{}': the archive must be a file of its own, for the script to point into", wspecifier));
  }
  WriteTableFile(*specifier.script, [&](std::ostream& script) { WriteArchive(specifier, &script, fill); });
}

void WriteTables(std::string_view wspecifier, std::string_view side_wspecifier,
                 const std::function<void(TableWriter&, TableWriter* side)>& fill) {
  WriteTable(wspecifier, [&](TableWriter& table) {
    if (side_wspecifier.empty()) return fill(table, nullptr);
    WriteTable(side_wspecifier, [&](TableWriter& side) { fill(table, &side); });
  });
}

}  // namespace senone
