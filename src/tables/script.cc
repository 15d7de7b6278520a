#include "src/tables/script.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/tables/extended-input.h"

namespace senone {

TextTable ReadScript(std::string_view name) {
  const NamedBytes file = ReadExtended(name);
  if (file.bytes.find(std::string_view(" \0B", 3)) != std::string::npos) {
    throw Error(fmt::format("{}: is an archive, not a script: write 'ark:' in place of 'scp:'", file.name));
  }
  TextTable script(file.name, file.bytes);
  for (const TextTable::Entry& entry : script.Entries()) {
    if (entry.value.empty()) throw Error(fmt::format("{}: '{}' has no file", script.Locate(entry), entry.key));
  }
  return script;
}

}  // namespace senone
