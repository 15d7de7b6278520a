#include "src/corpus/table-manifest.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "cudamatrix/error.h"
#include "src/corpus/manifest-builder.h"
#include "src/io/delimited-row.h"
#include "src/io/large-text.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// A spreadsheet may have a title above it.
constexpr int64_t kLastHeaderLine = 10;

struct Header {
  int64_t line;
  char delimiter;
  std::vector<std::string> cells;
  PerField<size_t> columns = {};
  std::optional<std::string> repeated = {};
};

/// "File Name" gives "file_name".
std::string ColumnName(std::string_view cell) {
  std::string name = fmt::to_string(fmt::join(SplitWords(cell), "_"));
  for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

Header ParseHeader(std::string_view line, int64_t number, char delimiter) {
  DelimitedRow row(delimiter);
  try {
    row.AddLine(line);
  } catch (const Error&) {
    return {number, delimiter, {}};  // It is no header, at least with this delimiter.
  }
  Header header{number, delimiter, row.Cells()};
  std::vector<std::string> names;
  std::ranges::transform(header.cells, std::back_inserter(names), ColumnName);
  for (const Field field : kFields) {
    const auto name = std::ranges::find_first_of(NamesOf(field), names);
    if (name == NamesOf(field).end()) continue;
    header.columns[field] = std::ranges::find(names, *name) - names.begin();
    if (std::ranges::count(names, *name) > 1) header.repeated = *name;
  }
  // Alone it only describes the file, and in a unit that varies.
  if (!header.columns[Field::kStart]) header.columns[Field::kDuration].reset();
  return header;
}

std::optional<Header> FindHeader(const std::filesystem::path& path) {
  LargeTextReader lines(path);
  for (int64_t number = 1; number <= kLastHeaderLine; ++number) {
    const std::string_view line = lines.NextBytes().value_or("");
    for (const char delimiter : {',', '\t', ';', '|'}) {
      Header header = ParseHeader(line, number, delimiter);
      if (header.columns[Field::kAudio]) return header;
    }
  }
  return std::nullopt;
}

ManifestRow RowOf(const Header& header, const std::vector<std::string>& cells) {
  ManifestRow row;
  // Editors drop empty cells from the end. One too many, even if empty, may be from a delimiter in a transcript.
  bool fits = cells.size() <= header.cells.size();
  for (const Field field : kFields) {
    const std::optional<size_t> column = header.columns[field];
    if (column && *column < cells.size()) row[field] = cells[*column];
    fits = fits && row[field].has_value() == column.has_value();
  }
  // Where semicolons divide the cells, commas mark decimals.
  for (const Field time : {Field::kStart, Field::kEnd, Field::kDuration}) {
    if (std::optional<std::string>& text = row[time]; text && header.delimiter == ';')
      std::ranges::replace(*text, ',', '.');
  }
  if (fits) return row;
  throw Error(fmt::format("it has {} cells and the header has {}{}", cells.size(), header.cells.size(),
                          cells.size() > header.cells.size() && header.delimiter != '\t'
                              ? fmt::format("; a cell with '{}' in it needs double quotes", header.delimiter)
                              : ""));
}

}  // namespace

bool HasManifestHeader(const std::filesystem::path& path) { return FindHeader(path).has_value(); }

Corpus ReadTableManifest(const std::filesystem::path& path, const ProblemCallback& on_problem) {
  const std::optional<Header> header = FindHeader(path);
  if (!header) {
    LargeTextReader(path).Next();  // Another encoding is the likelier cause.
    throw Error(fmt::format("{}: it needs a header that names the column of audio files: one of {}", path.string(),
                            fmt::join(NamesOf(Field::kAudio), ", ")));
  }
  if (header->repeated)
    throw Error(fmt::format("{}:{}: two columns are named '{}'", path.string(), header->line, *header->repeated));
  ManifestBuilder builder({path});
  DelimitedRow row(header->delimiter);
  int64_t first_line = 0;
  ForEachLine(path, on_problem, [&](std::string_view line, int64_t number) {
    if (number <= header->line) return;
    if (!row.IsUnfinished()) first_line = number;
    row.AddLine(line);
    // Files that were joined repeat their header.
    if (row.IsUnfinished() || row.Cells() == header->cells || std::ranges::all_of(row.Cells(), &std::string::empty))
      return;
    builder.Add(RowOf(*header, row.Cells()), first_line);
  });
  if (row.IsUnfinished())
    ReportProblem(on_problem, fmt::format("{}:{}: its quote is never closed", path.string(), first_line));
  return std::move(builder.corpus()).Finish();
}

}  // namespace senone
