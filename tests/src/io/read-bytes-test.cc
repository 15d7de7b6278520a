#include "src/io/read-bytes.h"

#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

TEST(ReadBytes, ReadsEveryByteOfFilesAndCommands) {
  std::string bytes(200001, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
  const TempDir dir;
  const auto path = dir.Write("bytes", bytes);
  EXPECT_TRUE(ReadFile(path) == bytes);
  EXPECT_TRUE(ReadCommandOutput("cat " + path.string()) == bytes);
}

TEST(ReadBytes, NamesUnreadableFiles) {
  const TempDir dir;
  EXPECT_THAT([&] { ReadFile(dir.Path() / "absent"); }, ThrowsError("absent: cannot open", "No such file"));
  EXPECT_THAT([&] { ReadFile(dir.Path()); }, ThrowsError("Is a directory"));
}

TEST(ReadBytes, FailsWhenTheCommandDoesDespiteItsOutput) {
  EXPECT_THAT([] { ReadCommandOutput("echo x; exit 3"); }, ThrowsError("'echo x; exit 3'", "status 3"));
  EXPECT_THAT([] { ReadCommandOutput("kill -9 $$"); }, ThrowsError("signal 9"));
}

}  // namespace
}  // namespace senone
