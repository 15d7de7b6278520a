#include "src/io/atomic-file.h"

#include <sys/resource.h>

#include <csignal>

#include "src/io/read-bytes.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

class AtomicFile : public testing::Test {
 protected:
  void ExpectOnlyFileHolds(const std::string& contents) const {
    EXPECT_EQ(ReadFile(path_), contents);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir_.Path()), {}), 1);
  }

  TempDir dir_;
  std::filesystem::path path_ = dir_.Write("model", "old");
};

TEST_F(AtomicFile, ReplacesTheFileOnlyAtTheEnd) {
  WriteFileAtomically(path_, [&](std::ostream& out) {
    out << "new" << std::flush;
    EXPECT_EQ(ReadFile(path_), "old");
  });
  ExpectOnlyFileHolds("new");
}

TEST_F(AtomicFile, KeepsTheOldFileWhenTheWriterThrows) {
  const auto write = [](std::ostream& out) {
    out << "half" << std::flush;
    throw Error("gave up");
  };
  EXPECT_THAT([&] { WriteFileAtomically(path_, write); }, ThrowsError("gave up"));
  ExpectOnlyFileHolds("old");
}

TEST_F(AtomicFile, KeepsTheOldFileWhenSpaceRunsOut) {
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit small{1 << 20, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  EXPECT_THAT([&] { WriteFileAtomically(path_, [](std::ostream& out) { out << std::string(2 << 20, 'x'); }); },
              ThrowsError("model: cannot write: File too large"));
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);
  ExpectOnlyFileHolds("old");
}

TEST_F(AtomicFile, NamesAMissingDirectory) {
  EXPECT_THAT([&] { WriteFileAtomically(dir_.Path() / "absent/model", [](std::ostream&) {}); },
              ThrowsError("absent/model", "No such file"));
}

}  // namespace
}  // namespace senone
