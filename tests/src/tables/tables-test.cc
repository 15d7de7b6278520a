#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <random>

#include <fmt/core.h>

#include "src/io/read-bytes.h"
#include "src/tables/table-reader.h"
#include "src/tables/table-writer.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pair;
using testing::Pointwise;
using Vector = std::vector<float>;
using Matrix = HostMatrix<float>;
template <class Object>
using Entries = std::vector<std::pair<std::string, Object>>;

template <class Object = Vector>
Entries<Object> ReadAll(const std::string& rspecifier) {
  Entries<Object> entries;
  TableReader reader(rspecifier);
  for (Object object; reader.Next(object);) entries.emplace_back(reader.Key(), object);
  return entries;
}

template <class Object>
void WriteAll(const std::string& wspecifier, const Entries<Object>& entries) {
  WriteTable(wspecifier, [&](TableWriter& table) {
    for (const auto& [key, object] : entries) table.Add(key, object);
  });
}

/// Runs in a folder of its own.
class Tables : public testing::Test {
 protected:
  void SetUp() override { current_path(dir_.Path()); }
  void TearDown() override { current_path(start_); }

  Vector RandomValues(size_t count) {
    Vector values(count);
    for (float& value : values) value = std::normal_distribution<float>()(random_);
    return values;
  }

  const std::filesystem::path start_ = std::filesystem::current_path();
  const TempDir dir_;
  std::mt19937 random_{1};
  const Entries<Vector> two_{{"b", {1, 2}}, {"a", {3}}};
  /// More than a pipe holds.
  const Entries<Vector> large_{{"a", Vector(1 << 18)}};
};

TEST_F(Tables, WhatIsWrittenIsReadBackInOrder) {
  Entries<Vector> entries;
  for (int i = 0; i < 200; ++i) entries.emplace_back(fmt::format("k{}", 999 - i), RandomValues(random_() % 1500));
  for (const auto& [write, read] : Entries<std::string>{{"ark:a", "ark,s,cs,o,bg:a"},
                                                        {"t,ark,f:b", "ark,b,np:b"},
                                                        {"ark,scp:c,c.scp", "scp:c.scp"},
                                                        {"ark,scp,t:d,| cat >d.scp", "scp:cat d.scp |"},
                                                        {"ark:| gzip -1 >e.gz", "ark:gunzip <e.gz |"}}) {
    WriteAll(write, entries);
    EXPECT_TRUE(ReadAll(read) == entries) << write;
  }
  std::ranges::reverse(entries);
  EXPECT_TRUE(ReadAll("scp:tac c.scp |") == entries);
}

TEST_F(Tables, AScriptNamesAFileOrCommandForEachKey) {
  dir_.Write("to.scp", "a a file\nb | cat >b\n");
  dir_.Write("from.scp", "b cat b |\r\na a file\r\n");
  WriteAll("scp:to.scp", two_);
  EXPECT_EQ(ReadAll("scp:from.scp"), two_);
  EXPECT_THAT([] { WriteAll<Vector>("scp:to.scp", {{"c", {1}}}); }, ThrowsError("to.scp", "key 'c'"));
  EXPECT_NO_THROW(WriteAll<Vector>("scp,p:to.scp", {{"c", {1}}}));
}

TEST_F(Tables, RangesSelectRowsAndColumns) {
  dir_.Write("m", "[ 1 2\n3 4\n5 6 ]");
  dir_.Write("v", "[ 1 2 3 ]");
  const auto read = [&](const std::string& range) {
    return ReadAll<Matrix>("scp:" + dir_.Write("scp", "k m" + range).string()).at(0).second;
  };
  EXPECT_THAT(read("[1:1]"), FieldsAre(1, 2, ElementsAre(3, 4)));
  EXPECT_THAT(read("[:,1:1]"), FieldsAre(3, 1, ElementsAre(2, 4, 6)));
  EXPECT_THAT(read(":0[1:5,0:0]"), FieldsAre(2, 1, ElementsAre(3, 5)));
  for (const char* range : {"[1:6]", "[3:3]", "[2:1]", "[:,0:2]", "[1]", "[]", "[-1:1]"}) {
    EXPECT_THAT([&] { read(range); }, ThrowsError("scp:1: key 'k'", range, "3x2"));
  }
  EXPECT_THAT(ReadAll("scp:echo 'k v[1:2]' |"), ElementsAre(Pair("k", ElementsAre(2, 3))));
}

TEST_F(Tables, OffsetsReachPastFourGigabytes) {
  constexpr int64_t kOffset = 5'000'000'000;
  std::ofstream("sparse").seekp(kOffset) << "k [ 7 ]\n";
  EXPECT_THAT(ReadAll(fmt::format("scp:echo k sparse:{} |", kOffset + 2)), ElementsAre(Pair("k", ElementsAre(7))));
  EXPECT_THAT(ReadAll(fmt::format("ark:sparse:{}", kOffset)), ElementsAre(Pair("k", ElementsAre(7))));
}

TEST_F(Tables, EveryTruncationNamesTheFileAndKey) {
  WriteAll("ark:whole", two_);
  const std::string bytes = ReadFile("whole");
  for (size_t size = bytes.find('a') + 1; size < bytes.size(); ++size) {
    dir_.Write("cut", bytes.substr(0, size));
    EXPECT_THAT([] { ReadAll("ark:cut"); }, ThrowsError("cut: key 'a'")) << size;
    EXPECT_THAT(ReadAll("ark,p:cut"), ElementsAre(two_[0]));
  }
}

TEST_F(Tables, BadScriptEntriesAreNamedOrLeftOut) {
  dir_.Write("v", "[ 3 ]");
  for (const char* location : {"absent", "v:99", "cat v; exit 3 |", "."}) {
    dir_.Write("scp", fmt::format("b {}\na v\n", location));
    EXPECT_THAT([] { ReadAll("scp:scp"); }, ThrowsError("scp:1: key 'b'", location));
    EXPECT_THAT(ReadAll("scp,p:scp"), ElementsAre(two_[1]));
  }
}

TEST_F(Tables, MistakenSpecifiersAreExplained) {
  WriteAll("ark:a", two_);
  dir_.Write("noise", "\1\2\3");
  for (const auto& entry : Entries<std::string>{{"x.scp", "write 'scp:x.scp'"},
                                                {"c:/x.ark", "write 'ark:c:/x.ark'"},
                                                {"ark,z:a", "'z' is not one of"},
                                                {"ark,scp:a,b", "read 'scp:b'"},
                                                {"scp:a", "write 'ark:'"},
                                                {"scp:echo k |", "'k' has no file"},
                                                {"ark:| cat a", "'|' after"},
                                                {"ark:noise", "not a Kaldi archive"}}) {
    EXPECT_THAT([&] { ReadAll(entry.first); }, ThrowsError(entry.second));
  }
  for (const auto& entry : Entries<std::string>{{"scp,ark:a,b", "the order is"},
                                                {"ark,scp:a", "ARCHIVE,SCRIPT"},
                                                {"ark,scp:-,b", "a file of its own"},
                                                {"ark:cat |", "'|' before"},
                                                {"ark:a:12", "offset"}}) {
    EXPECT_THAT([&] { WriteAll(entry.first, two_); }, ThrowsError(entry.second));
  }
}

TEST_F(Tables, FailingCommandsAreReported) {
  EXPECT_THAT([] { ReadAll("ark:echo 'a [ 1 ]'; exit 3 |"); }, ThrowsError("exited with status 3"));
  EXPECT_THAT([] { ReadAll("ark:echo 'a [ 1'; exit 3 |"); }, ThrowsError("key 'a'", "exited with status 3"));
  EXPECT_THAT([&] { WriteAll("ark:| cat >a; exit 4", two_); }, ThrowsError("exited with status 4"));
  EXPECT_THAT([&] { WriteAll("ark:| exit 5", large_); }, ThrowsError("exited with status 5"));
  EXPECT_THAT([&] { WriteAll("ark:| true", large_); }, ThrowsError("command 'true': cannot write: Broken pipe"));
}

TEST_F(Tables, DevicesAreWrittenInPlace) {
  std::filesystem::create_symlink("/dev/full", "full");
  EXPECT_THAT([&] { WriteAll("ark:full", two_); }, ThrowsError("full: cannot write: No space left"));
  EXPECT_THAT([&] { WriteAll("ark,scp:a,full", two_); }, ThrowsError("full: cannot write: No space left"));
  EXPECT_FALSE(std::filesystem::exists("a"));
}

TEST_F(Tables, AFailedWriteLeavesEarlierFiles) {
  WriteAll("ark,scp:a,a.scp", two_);
  EXPECT_THAT([] { WriteAll<Vector>("ark,scp:a,a.scp", {{"c", {1}}, {"d e", {2}}}); }, ThrowsError("'d e'"));

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { WriteAll("ark,scp:a,a.scp", large_); }, ThrowsError("a: cannot write: File too large"));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(ReadAll("scp:a.scp"), two_);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("."), {}), 2);
}

TEST_F(Tables, MatricesPassToAndFromKaldi) {
  const auto copy_feats = FindKaldiProgram("copy-feats");
  if (!copy_feats) GTEST_SKIP() << "KALDI_BIN does not hold copy-feats";
  const std::string copy = copy_feats->string() + " --print-args=false 2>>log";
  const Entries<Matrix> entries{{"tall", {300, 7, RandomValues(2100)}}, {"short", {2, 3, RandomValues(6)}}};
  const auto expect_near = [](const Entries<Matrix>& ours, const Entries<Matrix>& expected) {
    ASSERT_EQ(ours.size(), expected.size());
    for (size_t i = 0; i < ours.size(); ++i) {
      const auto& [rows, cols, values] = expected[i].second;
      EXPECT_THAT(ours[i], Pair(expected[i].first, FieldsAre(rows, cols, Pointwise(testing::FloatNear(2e-6), values))));
    }
  };
  for (const char* form : {"b", "t"}) {
    WriteAll(fmt::format("ark,scp,{}:a,a.scp", form), entries);
    expect_near(ReadAll<Matrix>(fmt::format("ark:{} scp:a.scp ark,{}:- |", copy, form)), entries);
  }
  for (const auto& [method, token] : Entries<std::string>{{"2", "BCM "}, {"3", "BCM2 "}, {"5", "BCM3 "}}) {
    ReadCommandOutput(fmt::format("{} --compress=true --compression-method={} ark:a ark,scp:c,c.scp", copy, method));
    EXPECT_NE(ReadFile("c").find(token), std::string::npos);
    expect_near(ReadAll<Matrix>("scp:c.scp"), ReadAll<Matrix>(fmt::format("ark:{} ark:c ark:- |", copy)));
  }
  dir_.Write("empty", "a [ ]\nb [ ]\n");
  EXPECT_EQ(ReadAll<Matrix>(fmt::format("ark:{} --compress=true ark:empty ark:- |", copy)).size(), 2);
}

}  // namespace
}  // namespace senone
