#include "src/published/json-file.h"

#include <ostream>

#include "src/io/atomic-file.h"
#include "src/io/error-label.h"
#include "src/io/read-bytes.h"

namespace senone {

Json ReadJsonObject(const std::filesystem::path& path) {
  Json json = WithErrorLabel(path.string(), [&] { return ParseJson(ReadFile(path)); });
  if (!json.is_object()) throw Error(fmt::format("{}: it is not a JSON object", path.string()));
  return json;
}

void WriteJson(const std::filesystem::path& path, const Json& json) {
  WriteFileAtomically(path, [&](std::ostream& out) { out << json.dump(2) << '\n'; });
}

}  // namespace senone
