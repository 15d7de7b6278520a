#include <gmock/gmock.h>

#include <random>

#include "cudamatrix/cudamatrix.h"
#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using enum ElementType;

TuningKey Key(const char* device, int64_t m = 1000, const char* architecture = "sm_90", const char* vendor = "V") {
  return {vendor, architecture, device, "float32", "kernel", m, 20, 30};
}

TuningDatabase Database(const std::vector<std::pair<TuningKey, int32_t>>& choices) {
  TuningDatabase database{"1.0", {}};
  for (const auto& [key, choice] : choices) database.Add(key, {{choice}, 5});
  return database;
}

size_t Chosen(const std::vector<TuningDatabase>& databases, int64_t m = 1000, ElementType precision = kFloat) {
  Tuner tuner(Device::Cpu());
  tuner.Identify({"V", "sm_90", "mine", "1.0"});
  for (const TuningDatabase& database : databases) tuner.Use(database);
  return tuner.Choose({"kernel", precision, m, 20, 30}, std::vector<KernelSettings>{{0}, {1}, {2}, {3}}).index();
}

TEST(TunerTest, PrefersItsDeviceThenItsArchitectureThenItsVendorThenTheRule) {
  std::vector<std::pair<TuningKey, int32_t>> known{{Key("mine", 1000, "sm_90", "other"), 3}};
  EXPECT_EQ(Chosen({Database(known)}), 0);
  for (const auto& entry : {std::pair{Key("cousin", 1000, "sm_80"), 1}, {Key("sibling"), 2}, {Key("mine"), 3}}) {
    known.push_back(entry);
    EXPECT_EQ(Chosen({Database(known)}), entry.second);
  }
}

TEST(TunerTest, PrefersTheLaterDatabaseAndTheNearerShape) {
  EXPECT_EQ(Chosen({Database({{Key("mine"), 1}}), Database({{Key("mine"), 2}})}), 2);
  const TuningDatabase sizes = Database({{Key("mine", 1000), 1}, {Key("mine", 1100), 2}});
  EXPECT_EQ(Chosen({sizes}, 1020), 1);
  EXPECT_EQ(Chosen({sizes}, 1080), 2);
  EXPECT_EQ(Chosen({sizes}, 1300), 0);
  EXPECT_EQ(Chosen({sizes}, 1000, kDouble), 0);
}

TEST(TunerTest, RunsNothingButItsCandidates) {
  EXPECT_EQ(Chosen({Database({{Key("mine"), 77}})}), 0);
  EXPECT_THAT([] { Chosen({TuningDatabase{"2.0", {}}}); }, ThrowsError("cuBLAS 2.0, not 1.0"));
}

TEST(TuningDatabaseTest, MergesToTheFastestInAnyOrder) {
  std::mt19937 random(1);
  std::vector<TuningDatabase> parts(6);
  std::map<TuningKey, double> fastest;
  for (int i = 0; i < 200; ++i) {
    const TuningKey key = Key(random() % 2 == 0 ? "a \"quoted\" name" : "b", 1 + static_cast<int64_t>(random() % 20));
    const auto time = static_cast<double>(1 + random() % 8);
    parts[i % parts.size()].Add(key, {{i}, time});
    double& least = fastest.try_emplace(key, time).first->second;
    least = std::min(least, time);
  }
  const auto merged = [&] {
    TuningDatabase all;
    std::ranges::shuffle(parts, random);
    for (const TuningDatabase& part : parts) all.Merge(TuningDatabase::Parse(part.Json()));
    return all;
  };
  const TuningDatabase all = merged();
  EXPECT_EQ(merged().Json(), all.Json());
  EXPECT_EQ(all.entries.size(), fastest.size());
  for (const auto& [key, time] : fastest) EXPECT_EQ(all.entries.at(key).microseconds, time);
}

TEST(TuningDatabaseTest, RefusesDamage) {
  const std::string json = Database({{Key("mine"), 1}}).Json();
  for (size_t size = 0; size + 1 < json.size(); ++size)
    EXPECT_THAT([&] { TuningDatabase::Parse(json.substr(0, size)); }, ThrowsError("damaged"));
  for (const auto& [old_text, new_text, cause] : {std::array<std::string, 3>{"tuning\": 1", "tuning\": 2", "version 2"},
                                                  {"5.0", "-5", "not positive"},
                                                  {"1000", "\"x\"", "damaged"},
                                                  {"\"kernel\":", "\"k2\":", "damaged"}}) {
    const std::string changed = std::string(json).replace(json.find(old_text), old_text.size(), new_text);
    EXPECT_THAT([&] { TuningDatabase::Parse(changed); }, ThrowsError(cause));
  }
}

TEST(TuningDatabaseTest, ShipsEntriesForTheH100) {
  EXPECT_THAT(TuningDatabase::Shipped().entries,
              testing::Contains(testing::Key(testing::Field(&TuningKey::device, testing::HasSubstr("H100")))));
}

SENONE_DEVICE_SUITE(TuningTest, kBf16, kFloat);

TEST_P(TuningTest, EveryCandidateGivesTheResult) {
  constexpr int64_t kRows = 700;
  constexpr int64_t kCols = 328;
  const GuardedMatrix x(device(), type(), {kRows, kCols}, 1);
  const CuMatrix<float> square(device(), kCols, kCols);
  const CuVector<float> sums(device(), kCols);
  const CuMatrix<float> all_squares(device(), kCols, kCols);
  const CuVector<float> all_sums(device(), kCols);
  const CuVector<float> runs(device(), 1);
  const CuVector<float> one(device(), std::vector{1.0F});
  const auto work = [&] {
    AddColSum(1, x.view(), 0, sums);
    AddMatMat(1, x.view(), kTrans, x.view(), kNoTrans, 0, square);
    AddScaled(1, sums, 1, all_sums);
    AddScaled(1, square, 1, all_squares);
    AddScaled(1, one, 1, runs);
  };
  const TuningDatabase found = device().tuner().Tune(work, 0);
  EXPECT_EQ(found.entries.size(), device().properties().is_gpu ? 2 : 1);
  EXPECT_GE(Sum(runs), 16);

  work();
  const double count = Sum(runs);
  AddScaled(-1, sums, 1 / count, all_sums);
  AddScaled(-1, square, 1 / count, all_squares);
  EXPECT_LT(Norm(all_sums), 1e-5 * Norm(sums));
  EXPECT_LT(Norm(all_squares), 1e-5 * Norm(square));
}

}  // namespace
}  // namespace senone
