#include "src/io/atomic-file.h"

#include <sys/resource.h>
#include <sys/stat.h>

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

TEST_F(AtomicFile, WritesThroughLinksAndKeepsThem) {
  const std::filesystem::path links = dir_.Path() / "links";
  create_directory(links);
  create_symlink(path_, links / "absolute");
  create_symlink("absolute", links / "chained");
  create_symlink("../unborn", links / "dangling");
  for (const char* link : {"chained", "dangling"}) {
    WriteFileAtomically(links / link, [&](std::ostream& out) { out << link; });
    EXPECT_TRUE(is_symlink(links / link));
  }
  EXPECT_EQ(ReadFile(path_), "chained");
  EXPECT_EQ(ReadFile(dir_.Path() / "unborn"), "dangling");
}

TEST_F(AtomicFile, RefusesWhatIsNotARegularFile) {
  const auto write = [&](const char* name) { WriteFileAtomically(dir_.Path() / name, [](std::ostream&) {}); };
  ASSERT_EQ(mkfifo((dir_.Path() / "pipe").c_str(), 0600), 0);
  create_directory(dir_.Path() / "folder");
  create_symlink("pipe", dir_.Path() / "link");
  create_symlink("loop", dir_.Path() / "loop");
  for (const char* name : {"pipe", "folder", "link"})
    EXPECT_THAT([&] { write(name); }, ThrowsError(name, "not a regular file"));
  EXPECT_THAT([&] { write("loop"); }, ThrowsError("loop: cannot write", "symbolic links"));
  EXPECT_TRUE(is_fifo(dir_.Path() / "pipe"));
}

TEST_F(AtomicFile, KeepsThePermissions) {
  permissions(path_, std::filesystem::perms{0600});
  WriteFileAtomically(path_, [](std::ostream& out) { out << "private"; });
  EXPECT_EQ(status(path_).permissions(), std::filesystem::perms{0600});
}

TEST_F(AtomicFile, NamesAMissingDirectory) {
  EXPECT_THAT([&] { WriteFileAtomically(dir_.Path() / "absent/model", [](std::ostream&) {}); },
              ThrowsError("absent/model", "No such file"));
}

}  // namespace
}  // namespace senone
