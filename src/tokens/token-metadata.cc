// A TokenSet's keys in a model file's metadata.

#include <fmt/core.h>
#include <boost/algorithm/hex.hpp>

#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "src/io/json.h"
#include "src/tokens/lexicon.h"
#include "src/tokens/subword-model.h"
#include "src/tokens/token-set.h"

namespace senone {
namespace {

const std::string& Value(const TokenSet::Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) throw Error(fmt::format("it is not a Senone model: its metadata has no '{}'", key));
  return found->second;
}

SubwordModel ReadSubwordModel(const std::string& hex) {
  return WithErrorLabel("its 'sentencepiece'", [&] {
    try {
      return SubwordModel(boost::algorithm::unhex(hex));
    } catch (const boost::algorithm::hex_decode_error&) {
      throw Error("not hexadecimal");
    }
  });
}

}  // namespace

TokenSet::Metadata TokenSet::ToMetadata() const {
  Metadata metadata{{"token_kind", std::string(TokenKindName(kind_))}, {"tokens", nlohmann::json(symbols_).dump()}};
  if (lexicon_) metadata["lexicon"] = lexicon_->Text();
  if (subwords_) metadata["sentencepiece"] = boost::algorithm::hex_lower(subwords_->Bytes());
  return metadata;
}

TokenSet TokenSet::FromMetadata(const Metadata& metadata) {
  const TokenKind kind = ParseTokenKind(Value(metadata, "token_kind"));
  auto symbols = ParseJson(Value(metadata, "tokens")).get<std::vector<std::string>>();
  std::shared_ptr<const Lexicon> lexicon;
  std::shared_ptr<const SubwordModel> subwords;
  if (kind == TokenKind::kPhones) lexicon = std::make_shared<Lexicon>("its 'lexicon'", Value(metadata, "lexicon"));
  if (kind == TokenKind::kSubwords)
    subwords = std::make_shared<SubwordModel>(ReadSubwordModel(Value(metadata, "sentencepiece")));
  return {kind, std::move(symbols), std::move(lexicon), std::move(subwords)};
}

}  // namespace senone
