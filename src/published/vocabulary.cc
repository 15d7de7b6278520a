#include "src/published/vocabulary.h"

#include <algorithm>
#include <map>

#include "src/io/error-label.h"
#include "src/io/text.h"
#include "src/tokens/letter-case.h"
#include "src/tokens/symbols.h"

namespace senone {
namespace {

struct TokenizerConfig {
  std::string tokenizer_class;
  std::string pad_token = "<pad>";
  std::string word_delimiter_token = "|";
  std::string target_lang;
  bool do_lower_case = false;
  /// Tokens that follow the vocabulary's own.
  std::map<int, std::string> added;
};

/// A token is given as its text, or as an object that holds its text.
void ReadToken(const Json& object, const std::string& key, std::string& token) {
  const bool nested = object.contains(key) && object.at(key).is_object();
  ReadSetting(nested ? object.at(key) : object, nested ? "content" : key, token);
}

TokenizerConfig ReadTokenizerConfig(const std::filesystem::path& path) {
  const Json json = ReadJsonObject(path);
  return WithErrorLabel(path.string(), [&] {
    TokenizerConfig config;
    ReadSetting(json, "tokenizer_class", config.tokenizer_class);
    ReadToken(json, "pad_token", config.pad_token);
    ReadToken(json, "word_delimiter_token", config.word_delimiter_token);
    ReadSetting(json, "target_lang", config.target_lang);
    ReadSetting(json, "do_lower_case", config.do_lower_case);
    const Json added = json.value("added_tokens_decoder", Json::object());
    for (const auto& [key, token] : added.items()) {
      if (const std::optional<int> id = ParseNumber<int>(key)) ReadToken(added, key, config.added[*id]);
    }
    return config;
  });
}

/// MMS has a vocabulary for each language.
const Json& VocabularyOfLanguage(const Json& file, const std::string& language) {
  if (file.empty() || !file.front().is_object()) return file;
  if (file.contains(language)) return file.at(language);
  throw Error(fmt::format("it has a vocabulary for each language, but none for the 'target_lang' of {}, which is '{}'",
                          kTokenizerFile, language));
}

std::vector<std::string> SymbolsById(const Json& vocabulary, const TokenizerConfig& tokenizer, int outputs) {
  std::map<int, std::string> named;
  for (const auto& [symbol, value] : vocabulary.items()) {
    int id = -1;
    ReadSetting(vocabulary, symbol, id);
    if (id < 0 || id >= outputs)
      throw Error(fmt::format("'{}' has id {}, but the model has {} outputs", symbol, value.dump(), outputs));
    if (const auto [first, is_new] = named.emplace(id, symbol); !is_new)
      throw Error(fmt::format("'{}' and '{}' both have id {}", first->second, symbol, id));
  }
  named.insert(tokenizer.added.begin(), tokenizer.added.end());
  std::vector<std::string> symbols(outputs);
  for (int id = 0; id < outputs; ++id) symbols[id] = named.contains(id) ? named[id] : fmt::format("<unused{}>", id);
  return symbols;
}

/// Whether it brings its own gap, as a word or a word's first piece does.
bool BeginsWord(std::string_view symbol) {
  return (symbol.starts_with(' ') && !Trim(symbol).empty()) ||
         (symbol.starts_with(kWordGapSymbol) && symbol != kWordGapSymbol);
}

TokenSet MakeTokens(std::vector<std::string> symbols, const TokenizerConfig& tokenizer) {
  const auto all_but_blank = std::span(symbols).subspan(1);
  const auto is_word = [](const std::string& symbol) { return symbol.starts_with(' '); };
  // The tokenizer of phones prints each as a word.
  if (tokenizer.tokenizer_class == "Wav2Vec2PhonemeCTCTokenizer" || std::ranges::all_of(all_but_blank, is_word)) {
    for (std::string& symbol : symbols) symbol.replace(0, symbol.starts_with(' ') ? 1 : 0, kWordGapSymbol);
    symbols.front() = kBlankSymbol;
    return {TokenKind::kWords, std::move(symbols)};
  }
  if (const auto piece = std::ranges::find_if(all_but_blank, BeginsWord); piece != all_but_blank.end()) {
    throw Error(
        fmt::format("it has subwords, such as '{}', which Senone reads only from its own model files; "
                    "without this file the model can be fine-tuned with a new head",
                    *piece));
  }
  if (tokenizer.do_lower_case) {
    for (std::string& symbol : symbols) {
      const std::string lower = ToLowerCase(symbol);
      if (std::ranges::find(symbols, lower) == symbols.end()) symbol = lower;
    }
  }
  return TokenSet::FromVocabulary(std::move(symbols), tokenizer.word_delimiter_token);
}

}  // namespace

std::optional<PublishedVocabulary> ReadVocabulary(const FindFile& find, const EncoderConfig& config) {
  const auto path = find(kVocabularyFile);
  if (!path) return std::nullopt;
  const auto tokenizer_path = find(kTokenizerFile);
  const TokenizerConfig tokenizer = tokenizer_path ? ReadTokenizerConfig(*tokenizer_path) : TokenizerConfig();
  const Json file = ReadJsonObject(*path);
  return WithErrorLabel(path->string(), [&] {
    std::vector<std::string> symbols =
        SymbolsById(VocabularyOfLanguage(file, tokenizer.target_lang), tokenizer, config.vocab_size);
    // The tokenizer has the first word, because it is what drops the blank when transformers decodes.
    const auto pad = std::ranges::find(symbols, tokenizer.pad_token);
    const int blank = pad == symbols.end() ? config.pad_token_id : static_cast<int>(pad - symbols.begin());
    if (blank >= std::ssize(symbols)) throw Error(fmt::format("it has no blank, '{}'", tokenizer.pad_token));
    std::swap(symbols.front(), symbols[blank]);
    return PublishedVocabulary{MakeTokens(std::move(symbols), tokenizer), blank};
  });
}

void WriteVocabulary(const TokenSet& tokens, const std::filesystem::path& folder) {
  const std::vector<std::string>& symbols = tokens.Symbols();
  const auto is_taken = [&](const std::string& symbol) { return std::ranges::count(symbols, symbol) > 0; };
  const std::string blank(is_taken("<pad>") ? kBlankSymbol : "<pad>");
  const std::string gap = "|";  // Some releases ignore any other choice.
  if (is_taken(gap)) throw Error("the model has the token '|', which transformers would print as a space");
  Json vocabulary = {{blank, TokenSet::kBlankId}};
  for (int32_t id = 1; id < tokens.Size(); ++id) {
    // Their tokenizer joins tokens with nothing between them, so one that begins a word brings its own space.
    const std::string text = fmt::format("{}{}", tokens.BeginsWord(id) ? " " : "", tokens.Text(id));
    vocabulary[tokens.IsWordGap(id) ? gap : text.empty() ? symbols[id] : text] = id;
  }
  const auto if_known = [&](const char* symbol) { return vocabulary.contains(symbol) ? Json(symbol) : Json(); };
  WriteJson(folder / kVocabularyFile, vocabulary);
  WriteJson(folder / kTokenizerFile, {{"tokenizer_class", "Wav2Vec2CTCTokenizer"},
                                      {"pad_token", blank},
                                      {"word_delimiter_token", gap},
                                      {"unk_token", vocabulary.contains("[UNK]") ? "[UNK]" : "<unk>"},
                                      {"bos_token", if_known("<s>")},
                                      {"eos_token", if_known("</s>")},
                                      {"clean_up_tokenization_spaces", false}});
}

}  // namespace senone
