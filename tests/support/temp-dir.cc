#include "tests/support/temp-dir.h"

#include <cstdlib>
#include <fstream>
#include <string>

#include "cudamatrix/error.h"

namespace senone {

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "senone-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::filesystem::path TempDir::Write(const std::filesystem::path& name, std::string_view contents) const {
  std::filesystem::path path = path_ / name;
  create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << contents << std::flush)) throw Error("cannot write " + path.string());
  return path;
}

}  // namespace senone
