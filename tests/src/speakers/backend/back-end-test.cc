#include "src/speakers/backend/back-end.h"

#include "src/io/read-bytes.h"
#include "src/speakers/backend/estimate-plda.h"
#include "src/speakers/backend/train-back-end.h"
#include "src/speakers/backend/verifier.h"
#include "src/tables/table-writer.h"
#include "tests/src/speakers/backend/plain-scoring.h"
#include "tests/src/speakers/backend/synthetic-speakers.h"
#include "tests/support/device-test.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using plain::Values;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class BackEndTest : public DeviceTest {
 protected:
  std::string Path(const std::string& name) const { return dir_.Path() / name; }

  std::string WriteArchive(const std::string& name, const Embeddings& embeddings) const {
    WriteTable("ark:" + Path(name), [&](TableWriter& table) {
      for (int64_t row = 0; row < embeddings.Count(); ++row) {
        table.Add(embeddings.keys[row], VectorView(Device::Cpu(), embeddings.Row(row).data(), embeddings.dim));
      }
    });
    return "ark:" + Path(name);
  }

  /// Also writes the file "plda".
  BackEnd Train(const SyntheticSpeakers& data, std::optional<int64_t> lda_dim = {}) const {
    BackEnd back_end = TrainBackEnd(device(), data.embeddings, data.Utt2Spk(), {.lda_dim = lda_dim});
    WriteBackEnd(back_end, Path("plda"));
    return back_end;
  }

  VerifySettings Settings(const SyntheticSpeakers& data, int trials, bool with_plda, bool enrolled = false) const {
    VerifySettings settings;
    settings.trials = dir_.Write("trials", data.Trials(trials, enrolled));
    if (with_plda) settings.back_end = BackEndFiles{Path("plda"), {}, {}};
    if (enrolled) settings.enrolments = dir_.Write("spk2utt", data.spk2utt);
    return settings;
  }

  const TempDir dir_;
};
INSTANTIATE_TEST_SUITE_P(, BackEndTest, testing::ValuesIn(OnBothDevices({ElementType::kDouble})),
                         testing::PrintToStringParamName());

Values PlainScores(const VerifySettings& settings, const SyntheticSpeakers& data, const Embeddings& cohort) {
  const BackEnd back_end = settings.back_end ? ReadBackEnd(*settings.back_end) : BackEnd();
  const auto prepare = [&](const Values& x, double n) {
    return settings.back_end ? plain::InPldaSpace(back_end, x, n) : x;
  };
  const auto score = [&](const Values& enrolment, double n, const Values& test) {
    return settings.back_end ? plain::LogLikelihoodRatio(back_end.plda.psi, enrolment, n, test)
                             : plain::Cosine(enrolment, test);
  };
  const PairList trials = ReadTrials(settings.trials);
  const auto number = [&](int32_t key, size_t start) { return std::stoi(std::string(trials.keys[key].substr(start))); };
  Values scores;
  for (const PairList::Pair& trial : trials.pairs) {
    const std::vector<int32_t> rows = settings.enrolments ? data.rows_of_speaker[number(trial.enrolment, 1)]
                                                          : std::vector{number(trial.enrolment, 6)};
    const auto n = static_cast<double>(rows.size());
    const Values enrolment = prepare(data.embeddings.Mean(rows), n);
    const Values test = prepare(plain::Widen(data.embeddings.Row(number(trial.test, 6))), 1);
    double& result = scores.emplace_back(score(enrolment, n, test));
    if (!settings.cohort) continue;
    Values of_enrolment;
    Values of_test;
    for (int64_t row = 0; row < cohort.Count(); ++row) {
      const Values other = prepare(plain::Widen(cohort.Row(row)), 1);
      of_enrolment.push_back(score(enrolment, n, other));
      of_test.push_back(score(other, 1, test));
    }
    result = (plain::StandardScore(result, of_enrolment, settings.cohort_top) +
              plain::StandardScore(result, of_test, settings.cohort_top)) /
             2;
  }
  return scores;
}

TEST_P(BackEndTest, ScoresFollowThePlainFormulas) {
  for (int seed = 0; seed < 16; ++seed) {
    const bool with_plda = (seed & 1) != 0;
    const bool enrolled = (seed & 2) != 0;
    const int dim = 3 + seed;
    const SyntheticSpeakers data(seed, 9, 5, dim);
    const Embeddings cohort = SyntheticSpeakers(seed + 50, 15, 3, dim).embeddings;
    if (with_plda) Train(SyntheticSpeakers(seed + 99, 30, 6, dim), seed % 3 == 0 ? 0 : dim - 1);
    VerifySettings settings = Settings(data, 25, with_plda, enrolled);
    if ((seed & 4) != 0) settings.cohort = WriteArchive("cohort", cohort);
    if ((seed & 8) != 0) settings.cohort_top = 7;
    // An enrolment's mean is rounded to floats.
    EXPECT_THAT(Verifier(settings).Score(device(), data.embeddings),
                Pointwise(DoubleNear(enrolled ? 1e-4 : 1e-10), PlainScores(settings, data, cohort)))
        << seed;
  }
}

TEST_P(BackEndTest, ScoresAreRightAcrossBatches) {
  const SyntheticSpeakers data(1, 1500, 4, 4);
  const Embeddings cohort = SyntheticSpeakers(2, 3, 2, 4).embeddings;
  Train(data);
  for (const bool with_plda : {false, true}) {
    VerifySettings settings = Settings(data, 2500, with_plda);
    settings.cohort = WriteArchive("cohort", cohort);
    const Verifier verifier(settings);
    ASSERT_GT(verifier.FindUsedKeys(data.embeddings.keys, "").size(), kEmbeddingBatchRows);
    EXPECT_THAT(verifier.Score(device(), data.embeddings),
                Pointwise(DoubleNear(1e-8), PlainScores(settings, data, cohort)));
  }
}

TEST_P(BackEndTest, UsedKeysAreThoseOfTheTrialsAndTheirEnrolments) {
  VerifySettings settings;
  settings.trials = dir_.Write("trials", "s d\ns x/e.wav\n");
  settings.enrolments = dir_.Write("spk2utt", "s d a\nunused b absent\n");
  const std::vector<std::string> keys{"a", "b", "x-e", "c", "d"};
  EXPECT_THAT(Verifier(settings).FindUsedKeys(keys, "data"), testing::ElementsAre(0, 2, 4));
  EXPECT_THAT([&] { Verifier(settings).FindUsedKeys({}, "data"); }, ThrowsError("spk2utt:1: 'd' is not in data"));
}

TEST_P(BackEndTest, MomentsOfLargestCountTiesOnce) {
  std::mt19937 random(1);
  for (const int cols : {2, 9, 64, 1001}) {
    Values row(cols);
    for (double& value : row) value = static_cast<double>(random() % 7) - 3;
    const CuMatrix<double> x(device(), 1, cols, row);
    const CuMatrix<double> moments(device(), 2, 1);
    std::ranges::sort(row, std::greater());
    for (const int top : {cols, cols / 2, 2}) {
      row.resize(std::min<size_t>(top, row.size()));
      const double mean = std::reduce(row.begin(), row.end()) / row.size();
      MomentsOfLargest(x, std::ssize(row), moments.Row(0), moments.Row(1));
      const Values expected{mean, std::sqrt(plain::Dot(row, row) / row.size() - mean * mean)};
      EXPECT_THAT(CopyToHost(moments), Pointwise(DoubleNear(1e-12), expected)) << top << " of " << cols;
    }
  }
}

TEST_P(BackEndTest, LdaWhitensEachSpeakerAndSortsWhatDividesThem) {
  const SyntheticSpeakers data(1, 6, 2500, 5);  // The first speaker straddles two batches.
  const Projection lda = Train(data, 3).projection;
  Values within(9);
  Values between(9);
  for (const std::vector<int32_t>& rows : data.rows_of_speaker) {
    const Values mean = plain::Affine(lda.transform, lda.mean, data.embeddings.Mean(rows));
    for (const int32_t row : rows) {
      const Values x = plain::Affine(lda.transform, lda.mean, plain::Widen(data.embeddings.Row(row)));
      for (int i = 0; i < 9; ++i) {
        within[i] += (x[i / 3] - mean[i / 3]) * (x[i % 3] - mean[i % 3]) / data.embeddings.Count();
        between[i] += mean[i / 3] * mean[i % 3] / data.embeddings.Count();
      }
    }
  }
  EXPECT_THAT(within, Pointwise(DoubleNear(1e-9), Values{1, 0, 0, 0, 1, 0, 0, 0, 1}));
  EXPECT_THAT(between, Pointwise(DoubleNear(1e-9), Values{between[0], 0, 0, 0, between[4], 0, 0, 0, between[8]}));
  EXPECT_GT(between[0], between[4]);
  EXPECT_GT(between[4], between[8]);
}

TEST_P(BackEndTest, EmFindsTheVariancesThatMadeTheData) {
  const SyntheticSpeakers data(1, 12000, 5, 4);
  const SpeakerGroups groups = GroupBySpeaker(data.embeddings, data.Utt2Spk());
  const Plda plda = EstimatePlda(GatherStatistics(device(), data.embeddings, groups, {}, ""), groups.counts, 20);
  for (int d = 0; d < 4; ++d) {
    EXPECT_NEAR(plda.psi[d] * (d + 1) / 4, 1, 0.08);
    EXPECT_NEAR(std::abs(plda.transform.values[d * 5]), 1, 0.05);
  }
}

TEST_P(BackEndTest, ScoresIgnoreTheEmbeddingsCoordinatesAndTheDevice) {
  SyntheticSpeakers data(1, 200, 6, 12);
  WriteBackEnd(TrainBackEnd(Device::Cpu(), data.embeddings, data.Utt2Spk(), {.lda_dim = 7}), Path("plda"));
  const Values before = Verifier(Settings(data, 50, true)).Score(Device::Cpu(), data.embeddings);
  std::vector<float>& values = data.embeddings.values;
  for (size_t i = 0; i < values.size(); ++i) values[i] = 10 * values[i] - 7 + (i % 12 == 0 ? 0 : values[i - 1] / 2);
  Train(data, 7);
  EXPECT_THAT(Verifier(Settings(data, 50, true)).Score(device(), data.embeddings), Pointwise(DoubleNear(1e-4), before));
}

TEST_P(BackEndTest, RankDeficientCovariancesAreFlooredAndReported) {
  SyntheticSpeakers constant_column(1, 30, 5, 6);
  for (size_t i = 0; i < constant_column.embeddings.values.size(); i += 6) constant_column.embeddings.values[i] = 2;
  const SyntheticSpeakers too_few(2, 4, 2, 40);
  SyntheticSpeakers copies(3, 2, 4, 3);
  for (size_t i = 0; i < copies.embeddings.values.size(); ++i) copies.embeddings.values[i] = i < 12 ? i % 3 : 5;
  for (const auto& [data, report] :
       {std::pair{constant_column, "rank 5 of 6"}, {too_few, " of 40;"}, {copies, "rank 0 of 3"}}) {
    for (const std::optional<int64_t> lda_dim : {std::optional<int64_t>(), {0}}) {
      testing::internal::CaptureStderr();
      Train(data, lda_dim);
      EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(report));
      for (const double score : Verifier(Settings(data, 9, true)).Score(device(), data.embeddings))
        EXPECT_TRUE(std::isfinite(score));
    }
  }
}

TEST_P(BackEndTest, DamagedFilesAreRefused) {
  Train(SyntheticSpeakers(1, 5, 4, 2));
  std::string bytes = ReadFile(Path("plda"));
  const auto read = [&](const std::string& contents) { ReadBackEnd({dir_.Write("bad", contents), {}, {}}); };
  const size_t ours = bytes.find("<Senone");
  for (size_t size = 0; size + 1 < bytes.size(); ++size) {
    if (size + 1 == ours || size == ours) continue;  // Kaldi's files end here.
    EXPECT_THAT([&] { read(bytes.substr(0, size)); }, ThrowsError("bad: ")) << size;
  }
  bytes[bytes.find("<Version> ") + 10] = '2';
  EXPECT_THAT([&] { read(bytes); }, ThrowsError("version 2"));
  EXPECT_THAT([&] { read("<Plda> [ 0 ] [ 1 ] [ 1 1 ] </Plda>"); }, ThrowsError("do not fit"));
  EXPECT_THAT([&] { read("<Plda> [ 0 ] [ nan ] [ 1 ] </Plda>"); }, ThrowsError("transform holds nan"));
  EXPECT_THAT([&] { read("<Plda> [ 0 ] [ 1 ] [ -1 ] </Plda>"); }, ThrowsError("a variance is -1"));
}

TEST_P(BackEndTest, ModelsAndScoresPassToAndFromKaldi) {
  const auto program = FindKaldiProgram("ivector-plda-scoring");
  if (!program) GTEST_SKIP() << "KALDI_BIN does not hold ivector-plda-scoring";
  const auto kaldi = [&](const std::string& command) {
    ReadCommandOutput(fmt::format("cd '{}' && PATH='{}':$PATH && {{ {}; }} 2>log", Path(""),
                                  program->parent_path().string(), command));
  };
  const auto kaldi_scores = [&](const std::string& plda, const std::string& prepare) {
    kaldi(fmt::format(
        "ivector-mean ark:spk2utt ark:test ark:means ark:counts && ivector-plda-scoring --num-utts=ark:counts "
        "{0} 'ark:cat means | {1}' 'ark:cat test | {1}' trials scores",
        plda, prepare));
    Values scores;
    for (const PairList::Pair& pair : ReadScores(Path("scores")).pairs) scores.push_back(*pair.value);
    return scores;
  };
  const SyntheticSpeakers train(1, 60, 9, 24);
  const SyntheticSpeakers test(2, 12, 5, 24);
  WriteArchive("train", train.embeddings);
  WriteArchive("test", test.embeddings);
  dir_.Write("train.utt2spk", train.utt2spk);
  dir_.Write("train.spk2utt", train.spk2utt);
  VerifySettings settings = Settings(test, 200, /*with_plda=*/true, /*enrolled=*/true);
  const auto our_scores = [&] { return Verifier(settings).Score(device(), test.embeddings); };
  const std::string center = "ivector-subtract-global-mean mean.vec ark:- ark:- |";
  const std::string normalize = "ivector-normalize-length ark:- ark:- |";
  kaldi("ivector-mean ark:train mean.vec && ivector-compute-lda --dim=10 'ark:cat train | " + center +
        "' ark:train.utt2spk transform.mat");

  for (const int lda_dim : {10, 0}) {
    const std::string prepare =
        fmt::format("{}{}{}", center, lda_dim > 0 ? "transform-vec transform.mat ark:- ark:- |" : "", normalize);
    kaldi(fmt::format("ivector-compute-plda --binary={} ark:train.spk2utt 'ark:cat train | {}' theirs", lda_dim > 0,
                      prepare));
    const auto agree = Pointwise(DoubleNear(1e-3), kaldi_scores("theirs", prepare));

    WriteAffineTransform(Train(train, lda_dim).projection, Path("affine"));
    settings.back_end = BackEndFiles{Path("plda"), {}, {}};
    EXPECT_THAT(our_scores(), agree);
    EXPECT_THAT(kaldi_scores("plda", "transform-vec affine ark:- ark:- |" + normalize), agree);
    EXPECT_THAT(kaldi_scores("plda", "ivector-transform affine ark:- ark:- |" + normalize), agree);

    settings.back_end = BackEndFiles{Path("theirs"), Path("mean.vec"), {}};
    if (lda_dim > 0) settings.back_end->transform = Path("transform.mat");
    EXPECT_THAT(our_scores(), agree);
  }
  settings.back_end->mean.reset();
  EXPECT_THAT(our_scores(), Pointwise(DoubleNear(1e-3), kaldi_scores("theirs", "cat |")));
}

}  // namespace
}  // namespace senone
