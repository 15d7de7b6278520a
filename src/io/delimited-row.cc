#include "src/io/delimited-row.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr size_t kLongestCell = size_t{1} << 24U;

/// Moves `text`, up to its closing quote, to `cell`. False if there is none.
bool TakeQuoted(std::string_view& text, std::string& cell) {
  while (true) {
    const size_t quote = text.find('"');
    cell += text.substr(0, quote);
    if (quote == std::string_view::npos) return false;
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) return true;
    cell += '"';
    text.remove_prefix(1);
  }
}

std::string UnquoteIfWellFormed(std::string_view text) {
  std::string cell;
  std::string_view rest = text.substr(text.starts_with('"') ? 1 : 0);
  return text.starts_with('"') && TakeQuoted(rest, cell) && rest.empty() ? cell : std::string(text);
}

}  // namespace

void DelimitedRow::AddLine(std::string_view line) {
  bool quoted = std::exchange(in_quotes_, false);
  quoted ? cells_.back().push_back('\n') : cells_.clear();
  for (;; quoted = false) {
    if (!quoted) {
      if (cells_.size() == kMostCells) throw Error(fmt::format("it has more than {} cells", kMostCells));
      cells_.emplace_back();
      line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
      quoted = delimiter_ != '\t' && line.starts_with('"');
      line.remove_prefix(quoted ? 1 : 0);
    }
    if (quoted && !TakeQuoted(line, cells_.back())) {
      if (cells_.back().size() > kLongestCell)
        throw Error(fmt::format("a quote is still open after {} bytes", kLongestCell));
      in_quotes_ = true;
      return;
    }
    const size_t end = line.find(delimiter_);
    const std::string_view text = Trim(line.substr(0, end));
    if (quoted && !text.empty())
      throw Error(fmt::format("'{:.40}' follows a closing quote; a quote within a quoted cell must be doubled", text));
    if (!quoted) cells_.back() = UnquoteIfWellFormed(text);
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

}  // namespace senone
