#include "src/export/staged-folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <random>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "cudamatrix/error.h"
#include "src/io/free-name.h"

namespace senone {
namespace {

namespace fs = std::filesystem;

bool HaveSameBytes(const fs::path& a, const fs::path& b) {
  if (!is_regular_file(a) || file_size(a) != file_size(b)) return false;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

/// Renames all of the pairs, or none.
void RenameAll(const std::vector<std::pair<fs::path, fs::path>>& moves) {
  for (size_t done = 0; done < moves.size(); ++done) {
    try {
      fs::rename(moves[done].first, moves[done].second);
    } catch (const fs::filesystem_error&) {
      for (const auto& [from, to] : moves | std::views::take(done) | std::views::reverse) fs::rename(to, from);
      throw;
    }
  }
}

void MoveFilesIn(const fs::path& stage, const fs::path& folder, const std::set<fs::path>& names) {
  fs::path kept;
  const auto differs = [&](const fs::path& name) {
    return IsTaken(folder / name) && !HaveSameBytes(folder / name, stage / name);
  };
  std::vector<std::pair<fs::path, fs::path>> moves;
  if (std::ranges::any_of(names, differs)) {
    kept = folder / FirstFreeLabel("earlier", [&](const std::string& name) { return IsTaken(folder / name); });
    create_directory(kept);
    for (const fs::path& name : names) {
      // An ONNX file names the file of its weights, so the two stay together.
      for (const fs::path& part : {name, fs::path(name.string() + ".data")}) {
        if (IsTaken(folder / part) && (part == name || !names.contains(part)))
          moves.emplace_back(folder / part, kept / part);
      }
    }
  }
  for (const fs::path& name : names) {
    if (!kept.empty() || !IsTaken(folder / name)) moves.emplace_back(stage / name, folder / name);
  }
  RenameAll(moves);
  if (!kept.empty()) fmt::print(stderr, "kept the folder's earlier files in {}\n", kept.string());
}

}  // namespace

void WriteFilesTogether(const fs::path& folder, const std::function<void(const fs::path&)>& write) {
  const fs::path stage = folder / fmt::format("{:08x}.tmp", std::random_device()());
  bool is_new = false;
  const auto clean_up = [&] {
    std::error_code ignored;
    remove_all(stage, ignored);
    if (is_new) remove(folder, ignored);  // Only if it is empty.
  };
  std::set<fs::path> names;
  try {
    is_new = create_directories(folder);
    create_directory(stage);
    write(stage);
    for (const fs::directory_entry& file : fs::directory_iterator(stage)) names.insert(file.path().filename());
    MoveFilesIn(stage, folder, names);
  } catch (const fs::filesystem_error& error) {
    clean_up();
    throw Error(fmt::format("{}: cannot write in this folder: {}", folder.string(), error.code().message()));
  } catch (...) {
    clean_up();
    throw;
  }
  clean_up();
  for (const fs::path& name : names) fmt::print(stderr, "wrote {}\n", (folder / name).string());
}

}  // namespace senone
