#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/large-text.h"
#include "src/io/text.h"
#include "src/lm/arpa.h"
#include "src/lm/ngram-lookup.h"

namespace senone {
namespace {

uint64_t KeyOf(const Ngram& ngram) { return uint64_t{ngram.link} << 32U | static_cast<uint32_t>(ngram.word); }

constexpr auto kByKey = [](const Ngram& ngram) { return KeyOf(ngram); };

/// Only spaces and tabs divide fields: other toolkits leave a no-break space inside its word.
std::string_view TakeField(std::string_view& line) {
  const auto is_blank = [](char byte) { return byte == ' ' || byte == '\t'; };
  const auto* const begin = std::ranges::find_if_not(line, is_blank);
  const auto* const end = std::find_if(begin, line.end(), is_blank);
  line = {end, line.end()};
  return {begin, end};
}

class ArpaReader {
 public:
  explicit ArpaReader(const std::filesystem::path& path) : lines_(path) {
    std::error_code not_a_file;
    if (const uintmax_t size = file_size(path, not_a_file); !not_a_file) file_bytes_ = size;
  }

  NgramTable Read() {
    const std::vector<uint32_t> counts = ReadHeader();
    for (const uint32_t count : counts) ReadSection(count, /*is_last=*/table_.orders.size() == counts.size());
    if (line_ != "\\end\\") Fail(fmt::format("expected \\end\\ but found '{:.80}'", line_));
    // The check of compressed data comes at its end.
    while (lines_.Next()) line_ = {};
    PlaceRestoredHistories();
    return std::move(table_);
  }

  /// The number of n-grams of each order.
  std::vector<uint32_t> ReadHeader() {
    try {
      SkipPreamble();
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("not UTF-8") == std::string_view::npos) throw;
      throw Error(fmt::format("{}. If it is a binary language model, give its ARPA file instead", error.what()));
    }
    std::vector<uint32_t> counts;
    for (Advance(); counts.empty() || !line_.starts_with('\\'); Advance()) {
      std::string packed(line_);
      std::erase_if(packed, [](char byte) { return byte == ' ' || byte == '\t'; });
      const std::string start = fmt::format("ngram{}=", counts.size() + 1);
      const auto count = packed.starts_with(start) ? ParseNumber<uint64_t>(packed.substr(start.size())) : std::nullopt;
      if (!count) Fail(fmt::format("expected 'ngram {}=COUNT' but found '{:.80}'", counts.size() + 1, line_));
      if (counts.size() == NgramTable::kMaxOrder || *count > NgramTable::kMaxNgramsOfOrder) {
        Fail(fmt::format("the limits are {} orders, and {} n-grams in each", NgramTable::kMaxOrder,
                         NgramTable::kMaxNgramsOfOrder));
      }
      counts.push_back(*count);
    }
    return counts;
  }

 private:
  [[noreturn]] void Fail(std::string_view cause) const { throw Error(fmt::format("{}: {}", lines_.Locate(), cause)); }

  /// To the next line that is not blank.
  void Advance() {
    do {
      const std::optional<std::string_view> line = lines_.Next();
      if (!line) Fail("the file ends before \\end\\, so it is cut short");
      line_ = Trim(*line);
    } while (line_.empty());
  }

  void SkipPreamble() {
    for (std::optional<std::string_view> line; (line = lines_.Next());) {
      if (Trim(*line) == "\\data\\") return;
      if (line->starts_with("iARPA") || line->starts_with("qARPA"))
        Fail("this is a format of IRSTLM's own; convert it with 'compile-lm --text=yes'");
    }
    throw Error(fmt::format("{}: it is not an ARPA language model: it has no line \\data\\", lines_.Name()));
  }

  void ReadSection(uint32_t count, bool is_last) {
    const int order = table_.Order() + 1;
    if (line_ != fmt::format("\\{}-grams:", order))
      Fail(fmt::format("expected \\{}-grams: but found '{:.80}'", order, line_));
    std::vector<Ngram>& ngrams = table_.orders.emplace_back();
    // Even compressed, an n-gram takes a byte.
    ngrams.reserve(std::min<uintmax_t>(count, file_bytes_));
    history_.assign(order - 1, {});
    for (Advance(); !line_.starts_with('\\'); Advance()) {
      if (ngrams.size() == count) Fail(fmt::format("there are more {}-grams than the header's {}", order, count));
      ngrams.push_back(ReadNgram(order));
      if (is_last) ngrams.back().backoff = 0;
    }
    if (ngrams.size() != count)
      Fail(fmt::format("there are {} {}-grams, but the header says {}", ngrams.size(), order, count));
    if (order == 1) AddSentenceMarks();
    if (!std::ranges::is_sorted(ngrams, {}, kByKey)) std::ranges::sort(ngrams, {}, kByKey);
    if (const auto twice = std::ranges::adjacent_find(ngrams, {}, kByKey); twice != ngrams.end())
      throw Error(fmt::format("{}: '{}' is there twice", lines_.Name(), WordsOf(order, *twice)));
    if (!is_last) lookups_.emplace_back(ngrams, table_.orders[order - 1].size());
  }

  std::string WordsOf(int order, const Ngram& ngram) const {
    const std::string history = order > 1 ? WordsOf(order - 1, table_.orders[order - 1][ngram.link]) + " " : "";
    return history + std::string(table_.words[ngram.word]);
  }

  /// A list of words with their probabilities may lack them.
  void AddSentenceMarks() {
    if (!table_.words.Find(kSentenceStart))
      table_.orders[1].push_back({0, table_.words.Add(kSentenceStart), Ngram::kImpossible});
    if (!table_.words.Find(kSentenceEnd)) table_.orders[1].push_back({0, table_.words.Add(kSentenceEnd)});
  }

  Ngram ReadNgram(int order) {
    std::string_view rest = line_;
    if (!IsAscii(rest)) rest = composed_ = ComposeAccents(rest);
    const auto malformed = [&] {
      Fail(fmt::format("expected a log probability, {} word{} and perhaps a back-off weight, but found '{:.200}'",
                       order, order > 1 ? "s" : "", line_));
    };
    const auto logarithm = [&](std::string_view field) {
      const std::optional<float> value = ParseNumber<float>(field);
      if (!value || !(*value < -Ngram::kImpossible)) malformed();
      return std::max(*value, Ngram::kImpossible);
    };
    const auto word = [&] {
      const std::string_view field = TakeField(rest);
      if (field.empty()) malformed();
      return field;
    };
    // IRSTLM's rounding leaves some just above 0.
    Ngram ngram{.log_prob = std::min(logarithm(TakeField(rest)), 0.0F)};
    bool as_before = true;
    for (int n = 1; n < order; ++n) {
      const std::string_view text = word();
      Step& step = history_[n - 1];
      as_before = as_before && step.word >= 0 && table_.words[step.word] == text;
      if (!as_before) {
        step.word = IdOf(text);
        step.index = n == 1 ? step.word : FindHistory(n, {ngram.link, step.word});
      }
      ngram.link = step.index;
    }
    ngram.word = order == 1 ? AddWord(word()) : IdOf(word());
    if (const std::string_view field = TakeField(rest); !field.empty()) ngram.backoff = logarithm(field);
    if (!rest.empty()) malformed();
    return ngram;
  }

  WordId AddWord(std::string_view word) {
    if (table_.words.Find(word))
      Fail(fmt::format("'{}' is there twice, or with its accents encoded in two ways", word));
    return table_.words.Add(word);
  }

  WordId IdOf(std::string_view word) const {
    const std::optional<WordId> id = table_.words.Find(word);
    if (!id) Fail(fmt::format("'{}' is not among the 1-grams", word));
    return *id;
  }

  /// One that is missing is added at the end of its order.
  uint32_t FindHistory(int order, Ngram history) {
    std::vector<Ngram>& ngrams = table_.orders[order];
    if (const auto index = lookups_[order - 1].Find(ngrams, history.link, history.word)) return *index;
    const auto [entry, is_new] = restored_[order].try_emplace(KeyOf(history), ngrams.size());
    if (!is_new) return entry->second;
    if (ngrams.size() == NgramTable::kMaxNgramsOfOrder) Fail("too many n-grams lack their history");
    history.log_prob = std::numeric_limits<float>::quiet_NaN();
    ngrams.push_back(history);
    return entry->second;
  }

  void PlaceRestoredHistories() {
    for (int order = 2; !restored_.empty() && order <= table_.Order(); ++order) {
      std::vector<Ngram>& ngrams = table_.orders[order];
      if (order < table_.Order()) {
        std::vector<uint32_t> sorted(ngrams.size());
        std::iota(sorted.begin(), sorted.end(), 0);
        std::ranges::sort(sorted, {}, [&](uint32_t index) { return KeyOf(ngrams[index]); });
        std::vector<uint32_t> moved_to(ngrams.size());
        for (uint32_t index = 0; index < sorted.size(); ++index) moved_to[sorted[index]] = index;
        for (Ngram& longer : table_.orders[order + 1]) longer.link = moved_to[longer.link];
      }
      std::ranges::sort(ngrams, {}, kByKey);
    }
  }

  /// A word of a history, and the n-gram that ends with it.
  struct Step {
    WordId word = -1;
    uint32_t index = 0;
  };

  LargeTextReader lines_;
  uintmax_t file_bytes_ = 0;
  std::string_view line_;
  std::string composed_;
  NgramTable table_;
  /// From unigrams up.
  std::vector<NgramLookup> lookups_;
  /// That of the line before, which the next often shares.
  std::vector<Step> history_;
  /// By order and then by key.
  std::unordered_map<int, std::unordered_map<uint64_t, uint32_t>> restored_;
};

}  // namespace

bool BeginsAsArpa(const std::filesystem::path& path) {
  try {
    ArpaReader(path).ReadHeader();
    return true;
  } catch (const Error&) {
    return false;
  }
}

NgramTable ReadArpa(const std::filesystem::path& path) { return ArpaReader(path).Read(); }

}  // namespace senone
