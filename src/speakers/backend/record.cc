#include "src/speakers/backend/record.h"

#include <algorithm>

#include "src/io/text.h"

namespace senone {
namespace {

/// A key may hold a comma, so that counts as a separator only where spaces are not doing the job.
bool HasCells(const std::vector<std::string_view>& words) {
  const auto has_one_outside = [](std::string_view word) {
    return word.starts_with(',') || word.ends_with(',') || word.starts_with(';') || word.ends_with(';');
  };
  return words.size() == 1 || std::ranges::any_of(words, has_one_outside);
}

void SplitCells(Record& record) {
  // Where semicolons separate, a comma is a decimal mark.
  const char separator = record.text.find(';') == std::string_view::npos ? ',' : ';';
  record.fields.clear();
  for (std::string_view rest = record.text; !rest.empty();) {
    const std::string_view cell = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(cell.size() + 1, rest.size()));
    record.fields.push_back(Trim(cell));
  }
}

}  // namespace

bool ReadRecord(LineReader& lines, Record& record) {
  while (const std::optional<std::string_view> line = lines.Next()) {
    record.text = *line;
    record.line = lines.Number();
    record.fields.clear();
    for (std::string_view rest = *line; !rest.empty();) record.fields.push_back(TakeWord(rest));
    if (HasCells(record.fields)) SplitCells(record);
    for (std::string_view& field : record.fields) {
      if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"'))
        field = field.substr(1, field.size() - 2);
    }
    std::erase(record.fields, "");
    if (!record.fields.empty() && !record.fields.front().starts_with('#')) return true;
  }
  return false;
}

}  // namespace senone
