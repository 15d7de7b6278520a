#include "src/io/find-file.h"

#include <string>

#include "src/io/text.h"

namespace senone {

std::filesystem::path WithAccentsAsOnDisk(const std::filesystem::path& path) {
  std::error_code absent;
  if (IsAscii(path.native()) || !IsUtf8Text(path.native()) || exists(path, absent)) return path;
  std::filesystem::path found;
  for (const std::filesystem::path& part : path) {
    std::string name = part;
    if (!exists(found / name, absent)) name = ComposeAccents(name);
    if (!exists(found / name, absent)) name = DecomposeAccents(name);
    found /= name;
    if (!exists(found, absent)) return path;
  }
  return found;
}

}  // namespace senone
