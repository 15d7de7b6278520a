#include "src/lm/sentences.h"

#include <algorithm>
#include <cstdio>
#include <limits>
#include <span>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/large-text.h"
#include "src/io/text.h"
#include "src/io/unspaced-scripts.h"

namespace senone {
namespace {

/// Positions in the text have 32 bits.
constexpr size_t kMostWords = std::numeric_limits<uint32_t>::max();

KeyIndex ReservedWords() {
  KeyIndex words;
  for (const std::string_view word : {kUnknownWord, kSentenceStart, kSentenceEnd}) words.Add(word);
  return words;
}

void CheckLength(const std::vector<WordId>& text, const std::string& name) {
  if (text.size() > kMostWords) throw Error(fmt::format("{}: it has over {} words", name, kMostWords));
}

/// `locate` gives the line's place, for a message.
template <class Locate>
void AddLine(std::string_view line, const std::string& name, const Locate& locate, Sentences& all) {
  std::string composed;
  if (!IsAscii(line)) line = composed = ComposeAccents(line);
  const std::vector<WordId> words = all.words.Add(SplitWords(line));
  const size_t start = all.text.size();
  all.text.push_back(Sentences::kStart);
  for (size_t i = 0; i < words.size(); ++i) {
    // A sentence may come with its marks, the first of which may follow a key.
    if (words[i] != Sentences::kStart && words[i] != Sentences::kEnd) {
      all.text.push_back(words[i]);
    } else if (words[i] == Sentences::kStart ? i > 1 : i + 1 < words.size()) {
      throw Error(fmt::format("{}: '{}' is inside the line; give each sentence a line of its own", locate(),
                              all.words[words[i]]));
    }
  }
  if (all.text.size() == start + 1) return all.text.pop_back();
  all.text.push_back(Sentences::kEnd);
  ++all.count;
  CheckLength(all.text, name);
}

/// A key may be in such a script too, but it ends in a number.
bool IsUnspacedSentence(std::string_view word) { return RunsOn(word) && (word.back() < '0' || word.back() > '9'); }

/// How much the first words of the lines look like keys.
struct FirstWords {
  explicit FirstWords(const Sentences& lines) {
    std::vector<uint32_t> as_first(lines.words.Size());
    std::vector<bool> comes_later(lines.words.Size());
    for (size_t i = 1; i < lines.text.size(); ++i) {
      if (lines.text[i - 1] == Sentences::kStart) {
        ++as_first[lines.text[i]];
      } else {
        comes_later[lines.text[i]] = true;
      }
    }
    for (WordId word = 0; word < lines.words.Size(); ++word) {
      if (as_first[word] > 1) repeated = lines.words[word];
      if (as_first[word] == 0 || IsUnspacedSentence(lines.words[word])) continue;
      const bool has_digit = lines.words[word].find_first_of("0123456789_") != std::string_view::npos;
      if (as_first[word] == 1 && !comes_later[word]) ++unique;
      if (as_first[word] == 1 || !comes_later[word]) coded += has_digit ? as_first[word] : 0;
      if (has_digit) coded_example = lines.words[word];
    }
  }

  /// Lines whose first word is nowhere else.
  int64_t unique = 0;
  /// Lines whose first word has a digit or an underscore, and is no ordinary word of the text.
  int64_t coded = 0;
  std::string_view coded_example;
  /// One that begins several lines.
  std::string_view repeated;
};

bool IsTextOfDataDir(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.parent_path();
  return path.filename() == "text" && (exists(folder / "wav.scp") || exists(folder / "feats.scp"));
}

bool HasKeys(const Sentences& lines, const std::string& name, bool should_have) {
  const FirstWords first(lines);
  const auto ask = [&](const std::string& doubt) {
    return Error(
        fmt::format("{}: {}; say whether each line begins with a key, by --keys yes or --keys no", name, doubt));
  };
  if (should_have) {
    if (first.repeated.empty()) return true;
    throw ask(fmt::format("a data directory's text has a key on each line, but '{}' begins several", first.repeated));
  }
  const bool has_more_words = std::ssize(lines.text) > 3 * lines.count;
  if (first.repeated.empty() && first.coded == lines.count && has_more_words) return true;
  if (10 * first.coded > lines.count || 2 * first.unique > lines.count) {
    throw ask(fmt::format("first words such as '{}' may be keys or words",
                          first.coded > 0 ? first.coded_example : lines.words[lines.text[1]]));
  }
  if (first.coded > 0) {
    fmt::print(stderr, "warning: {}: {} lines begin with what may be a key, such as '{}'; it is taken for a word\n",
               name, first.coded, first.coded_example);
  }
  return false;
}

void RemoveKeys(Sentences& lines) {
  std::vector<WordId>& text = lines.text;
  auto kept = text.begin();
  for (auto start = text.begin(); start != text.end();) {
    const auto next = std::find(start, text.end(), Sentences::kEnd) + 1;
    if (next - start > 3) {
      *kept = Sentences::kStart;
      kept = std::copy(start + 2, next, kept + 1);
    } else {
      --lines.count;
    }
    start = next;
  }
  text.erase(kept, text.end());
}

bool MostlyRunsOn(const Sentences& sentences) {
  std::vector<int64_t> counts(sentences.words.Size());
  for (const WordId word : sentences.text) ++counts[word];
  int64_t lead = 0;
  for (WordId word = Sentences::kEnd + 1; word < sentences.words.Size(); ++word)
    lead += counts[word] * std::ssize(sentences.words[word]) * (RunsOn(sentences.words[word]) ? 1 : -1);
  return lead > 0;
}

void DivideIntoCharacters(Sentences& sentences, const std::string& name) {
  KeyIndex words = ReservedWords();
  std::vector<WordId> text;
  for (const WordId word : sentences.text) {
    for (const std::string_view part : SplitUnspaced(sentences.words[word])) text.push_back(words.Add(part));
    CheckLength(text, name);
  }
  sentences.words = std::move(words);
  sentences.text = std::move(text);
}

/// Also drops those that are no longer in the text.
void SortWords(Sentences& sentences) {
  std::vector<bool> used(sentences.words.Size());
  for (const WordId word : sentences.text) used[word] = true;
  std::vector<WordId> order;
  for (WordId word = 0; word < sentences.words.Size(); ++word) {
    if (used[word]) order.push_back(word);
  }
  std::ranges::sort(order, {}, [&](WordId word) { return sentences.words[word]; });
  KeyIndex sorted = ReservedWords();
  std::vector<WordId> renumbered(used.size());
  for (const WordId word : order) renumbered[word] = sorted.Add(sentences.words[word]);
  for (WordId& word : sentences.text) word = renumbered[word];
  sentences.words = std::move(sorted);
}

Sentences Finish(Sentences sentences, const std::string& name, std::optional<bool> in_characters) {
  if (sentences.count == 0)
    throw Error(fmt::format("{}: it holds no word{}", name, sentences.had_keys ? " but its keys" : ""));
  sentences.in_characters = in_characters ? *in_characters : MostlyRunsOn(sentences);
  if (sentences.in_characters) DivideIntoCharacters(sentences, name);
  SortWords(sentences);
  return sentences;
}

}  // namespace

Sentences ReadSentences(const std::filesystem::path& path, std::optional<bool> has_keys,
                        std::optional<bool> in_characters) {
  const bool is_folder = is_directory(path);
  LargeTextReader lines(is_folder ? path / "text" : path);
  Sentences sentences{ReservedWords(), {}};
  while (const std::optional<std::string_view> line = lines.Next())
    AddLine(*line, lines.Name(), [&] { return lines.Locate(); }, sentences);
  if (sentences.count > 0)
    sentences.had_keys = has_keys ? *has_keys : HasKeys(sentences, lines.Name(), is_folder || IsTextOfDataDir(path));
  if (sentences.had_keys) RemoveKeys(sentences);
  return Finish(std::move(sentences), lines.Name(), in_characters);
}

Sentences SentencesOf(const TextList& transcripts, const std::string& name, std::optional<bool> in_characters) {
  Sentences sentences{ReservedWords(), {}};
  for (const std::string_view line : transcripts.All())
    AddLine(line, name, [&] { return fmt::format("{}: '{:.200}'", name, line); }, sentences);
  return Finish(std::move(sentences), name, in_characters);
}

}  // namespace senone
