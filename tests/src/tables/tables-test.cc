#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <random>

#include <fmt/core.h>

#include "cudamatrix/io/kaldi-compressed.h"
#include "src/io/read-bytes.h"
#include "src/tables/random-access-table-reader.h"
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
using testing::Pointee;
using testing::Pointwise;
using Alignment = std::vector<int32_t>;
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
  const Entries<Alignment> alignments_{{"a", {1, 2}}, {"b", {}}, {"c", {7}}};
  const Entries<Posterior> posteriors_{{"a", {{0, 2, 2, 3}, {{7, 0.75}, {8, 0.25}, {2, 1}}}}, {"b", {}}};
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

TEST_F(Tables, LargeObjectsAreReadInAnyOrder) {
  Entries<Vector> entries;
  for (int i = 0; i < 20; ++i) entries.emplace_back(fmt::format("k{}", i), RandomValues(random_() % 12000));
  WriteAll("ark,scp:a,a.scp", entries);
  EXPECT_TRUE(ReadAll("ark:cat a |") == entries);
  EXPECT_TRUE(ReadAll("scp:a.scp") == entries);
  std::ranges::reverse(entries);
  EXPECT_TRUE(ReadAll("scp:tac a.scp |") == entries);
}

TEST_F(Tables, ScriptKeysAreAnyBytesAndMayRepeatWhenReadInOrder) {
  dir_.Write("v", "[ 1 2 3 ]");
  dir_.Write("scp", "\xe9 v[0:0]\n\n\xe9\tv[1:2]\n");
  EXPECT_EQ(ReadAll("scp:scp"), (Entries<Vector>{{"\xe9", {1}}, {"\xe9", {2, 3}}}));
  EXPECT_THAT([] { RandomAccessTableReader<Vector>("scp:scp").Find("a"); }, ThrowsError("scp:3", "first on line 1"));
}

TEST_F(Tables, KeysAreFoundInAnyOrder) {
  WriteAll<int32_t>("ark,scp:a,a.scp", {{"a", 1}, {"c", 3}, {"e", 5}});
  for (const char* table : {"scp:a.scp", "ark:cat a |", "ark,s:a", "ark,o:a", "ark,cs:a"}) {
    RandomAccessTableReader<int32_t> reader(table);
    EXPECT_THAT(reader.Find("c"), Pointee(3)) << table;
    EXPECT_EQ(reader.Find("d"), nullptr) << table;
    EXPECT_THAT(reader.Find("a"), Pointee(1)) << table;
    EXPECT_EQ(reader.Find("f"), nullptr) << table;
    EXPECT_THAT(reader.Find("e"), Pointee(5)) << table;
    EXPECT_EQ(reader.Find("a") == nullptr, table == std::string("ark,o:a")) << table;
  }
}

TEST_F(Tables, PromisesOfOrderEndTheSearchAndAreChecked) {
  dir_.Write("a", "a 1\nc 3\ne 5\nd 4\n");
  RandomAccessTableReader<int32_t> reader("ark,s,cs:a");
  EXPECT_EQ(reader.Find("b"), nullptr);
  EXPECT_THAT(reader.Find("c"), Pointee(3));
  EXPECT_THAT(reader.Find("c"), Pointee(3));
  EXPECT_THAT([&] { reader.Find("a"); }, ThrowsError("'cs'", "'a' comes after 'c'"));
  EXPECT_THAT([&] { reader.Find("f"); }, ThrowsError("'s'", "'d' comes after 'e'"));
  dir_.Write("twice", "a 1\na 2\n");
  EXPECT_THAT([] { RandomAccessTableReader<float>("ark:twice").Find("b"); }, ThrowsError("duplicate key 'a'"));
}

TEST_F(Tables, SmallObjectsAreReadBackInBothForms) {
  const auto expect_kept = []<class Object>(const Entries<Object>& entries, const std::string& text) {
    for (const char* table : {"ark:a", "ark,t:a"}) {
      WriteAll(table, entries);
      EXPECT_TRUE(ReadAll<Object>(table) == entries) << table << text;
    }
    EXPECT_EQ(ReadFile("a"), text);
  };
  expect_kept(Entries<int32_t>{{"a", -3}}, "a -3 \n");
  expect_kept(Entries<float>{{"a", 0.1F}}, "a 0.1 \n");
  expect_kept(Entries<std::string>{{"a", "x"}, {"b", "y"}}, "a x\nb y\n");
  expect_kept(alignments_, "a 1 2 \nb \nc 7 \n");
  expect_kept(posteriors_, "a [ 7 0.75 8 0.25 ] [ ] [ 2 1 ] \nb \n");
}

TEST_F(Tables, DamagedLabelsGiveTheKeyAndBothCounts) {
  WriteAll("ark:alignments", alignments_);
  WriteAll("ark:posteriors", posteriors_);
  EXPECT_THAT([] { ReadAll<Alignment>("ark:head -c 17 alignments |"); }, ThrowsError("key 'a'", "1 of the 2", "ends"));
  EXPECT_THAT([] { ReadAll<Posterior>("ark:head -c 40 posteriors |"); }, ThrowsError("key 'a'", "2 of the 3", "ends"));
  EXPECT_THAT([] { ReadAll<Posterior>("ark:echo a [ 1 1 ] [ 2 1 |"); }, ThrowsError("key 'a'", "']' after frame 1"));
  EXPECT_THAT([] { ReadAll<Posterior>("ark:echo a 1 2 |"); }, ThrowsError("key 'a'", "'['", "'1'"));
  EXPECT_THAT([] { ReadAll<Alignment>("ark:echo a 1.5 |"); }, ThrowsError("key 'a'", "an integer", "'1.5'"));
}

TEST_F(Tables, LabelsPassToAndFromKaldi) {
  const auto copy_post = FindKaldiProgram("copy-post");
  if (!copy_post) GTEST_SKIP() << "KALDI_BIN does not hold copy-post";
  const std::string kaldi = copy_post->parent_path();
  for (const char* form : {"b", "t"}) {
    WriteAll(fmt::format("ark,{}:a", form), alignments_);
    EXPECT_EQ(ReadAll<Alignment>(fmt::format("ark:{}/copy-int-vector ark:a ark,{}:- 2>log |", kaldi, form)),
              alignments_);
    WriteAll(fmt::format("ark,{}:p", form), posteriors_);
    EXPECT_EQ(ReadAll<Posterior>(fmt::format("ark:{}/copy-post ark:p ark,{}:- 2>log |", kaldi, form)), posteriors_);
  }
}

TEST_F(Tables, MasterLabelFilesGiveAlignmentsAndPosteriors) {
  dir_.Write("list", "sil\na[2]\n");
  const auto write = [&](const std::string& entries) { dir_.Write("mlf", "#!MLF!#\n" + entries); };
  write("\"*/u.1.lab\"\r\n0 199999 a[2] -3.5 a\n199999 400000 sil\n.\n\"v.rec\"\n.\n");
  EXPECT_EQ(ReadAll<Alignment>("mlf:mlf,list"), (Entries<Alignment>{{"u.1", {1, 1, 0, 0}}, {"v", {}}}));
  EXPECT_THAT(RandomAccessTableReader<Posterior>("mlf,period=20:cat mlf |,list").Find("u.1"),
              Pointee(Posterior::OfAlignment(Alignment{1, 0})));
  EXPECT_THAT([] { ReadAll<Alignment>("mlf:mlf"); }, ThrowsError("'a[2]' is not an integer"));
  for (const auto& entry :
       Entries<std::string>{{"100000 200000 sil\n.", "at frame 1 but those before it end at frame 0"},
                            {"0 100000 b\n.", "'b' is not in list"},
                            {"0 1e18 sil\n.", "ends at frame"},
                            {"0 3e10 sil\n.", "up to 262144"},
                            {"sil\n.", "START END LABEL"},
                            {"0 100000 sil", "ends after 1 frames"}}) {
    write("\"u.lab\"\n" + entry.first);
    EXPECT_THAT([] { ReadAll<Alignment>("mlf:mlf,list"); }, ThrowsError("mlf:3: key 'u'", entry.second));
  }
}

TEST_F(Tables, AMatrixWithNoValuesHasNoSides) {
  using std::string_literals::operator""s;
  const std::string huge = "\xff\xff\xff\x7f";
  const std::string zero(4, '\0');
  const std::vector headers{"\0BFM \4"s + huge + "\4" + zero, "\0BDM \4"s + zero + "\4" + huge,
                            "\0BCM2 "s + zero + zero + huge + zero};
  for (const std::string& object : headers) {
    dir_.Write("empty.ark", "a " + object);
    EXPECT_THAT(ReadAll<Matrix>("ark:empty.ark"), ElementsAre(Pair("a", FieldsAre(0, 0, ElementsAre()))));
  }
}

TEST_F(Tables, HtkFilesAreReadAsMatrices) {
  using std::string_literals::operator""s;
  dir_.Write("to.scp", "a a.fea\n");
  WriteAll<HtkFeatures>("scp:to.scp", {{"a", {{3, 1, {1, 2, 3}}}}});
  EXPECT_EQ(ReadFile("a.fea").substr(0, 16), "\0\0\0\3\0\1\x86\xa0\0\4\0\x09\x3f\x80\0\0"s);
  // Compressed with a scale of 2 and an offset of 1, and with a checksum.
  dir_.Write("c.fea", "\0\0\0\6\0\1\x86\xa0\0\2\x14\x09\x40\0\0\0\x3f\x80\0\0\0\3\xff\xfdxx"s);
  dir_.Write("from.scp", "k a.fea\n./c.fea\nx/part.fea=a.fea[1,2]\n");
  EXPECT_THAT(ReadAll<Matrix>("scp:from.scp"), ElementsAre(Pair("k", FieldsAre(3, 1, ElementsAre(1, 2, 3))),
                                                           Pair("c", FieldsAre(2, 1, ElementsAre(2, -1))),
                                                           Pair("part", FieldsAre(2, 1, ElementsAre(2, 3)))));
  EXPECT_THAT([] { ReadAll<Matrix>("scp:echo 'k head -c 21 a.fea |' |"); }, ThrowsError("key 'k'", "2 of the 3"));
}

TEST_F(Tables, CompressionGivesKaldisCodes) {
  const auto copy_feats = FindKaldiProgram("copy-feats");
  if (!copy_feats) GTEST_SKIP() << "KALDI_BIN does not hold copy-feats";
  Entries<Matrix> entries{{"constant", {9, 2, Vector(18, -3)}}};
  for (const int rows : {1, 2, 3, 4, 5, 8, 9, 131})
    entries.push_back({std::to_string(rows), {rows, 3, RandomValues(rows * 3UL)}});
  WriteAll("ark:plain", entries);
  for (int method = 1; method <= 7; ++method) {
    WriteTable("ark:ours", [&](TableWriter& table) {
      for (const auto& [key, x] : entries) table.Add(key, Compressed{x, static_cast<CompressionMethod>(method)});
    });
    EXPECT_TRUE(ReadFile("ours") ==
                ReadCommandOutput(fmt::format("{} --compress --compression-method={} ark:plain ark:- 2>log",
                                              copy_feats->string(), method)))
        << method;
  }
}

TEST_F(Tables, CompressionKeepsValuesNearlyAndRefusesNan) {
  Matrix x{100, 5, RandomValues(500)};
  const auto write = [&](const char* table) {
    WriteTable(table, [&](TableWriter& out) { out.Add("k", Compressed{x}); });
  };
  for (const char* table : {"ark:a", "ark,t:a"}) {
    write(table);
    EXPECT_THAT(ReadAll<Matrix>(table).at(0).second, FieldsAre(100, 5, Pointwise(testing::FloatNear(0.03), x.values)));
  }
  x.values[77] = NAN;
  EXPECT_THAT([&] { write("ark:a"); }, ThrowsError("key 'k'", "not finite"));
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
