#include "cudamatrix/io/kaldi-io.h"

#include <fmt/core.h>

#include <fstream>
#include <limits>
#include <sstream>
#include <string>

#include "src/io/read-bytes.h"
#include "tests/cudamatrix/packed/reference.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using namespace std::string_literals;
using enum KaldiForm;
using testing::ElementsAre;

SENONE_DEVICE_SUITE(KaldiIoTest, ElementType::kFloat, ElementType::kDouble);

template <class Object>
std::string Written(KaldiForm form, const Object& x) {
  std::ostringstream out;
  Write(out, form, x);
  return out.str();
}

template <class Object>
Object Parsed(const std::string& bytes) {
  std::istringstream in(bytes);
  Object x;
  Read(in, x);
  return x;
}

SENONE_REAL_TEST(KaldiIoTest, TextIsLaidOutAsKaldis) {
  const std::vector<T> values{1, -2.5, 3, 4, 5, 6};
  std::ostringstream out;
  out << CuVector<T>(device, values) << CuMatrix<T>(device, 2, 3, values).ColRange(1, 2)
      << CuSpMatrix<T>(device, 3, values) << CuVector<T>() << CuMatrix<T>(device, 3, 0) << CuTpMatrix<T>();
  EXPECT_EQ(out.str(), " [ 1 -2.5 3 4 5 6 ]\n [\n  -2.5 3 \n  5 6 ]\n[\n1 \n-2.5 3 \n4 5 6 ]\n [ ]\n [ ]\n[ ]\n");
}

SENONE_REAL_TEST(KaldiIoTest, ObjectsFollowOneAnotherAndReadBackExactly) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> values{T{1} / 3, Limits::max(), Limits::denorm_min(), -Limits::infinity(), 0, T{-1} / 7e9F};
  for (const KaldiForm form : {kText, kBinary, kNestedBinary}) {
    std::stringstream stream;
    Write(stream, form, CuVector<T>(device, values));
    Write(stream, form, CuMatrix<T>(device, 3, 2, values));
    Write(stream, form, CuTpMatrix<T>(device, 3, values));
    stream << Written(form, CuVector<T>()) << Written(form, CuMatrix<T>()) << Written(form, CuTpMatrix<T>()) << '!';

    CuVector<T> vector(device, 1);
    CuMatrix<T> matrix(device, 1, 1);
    CuTpMatrix<T> packed(device);
    for (const std::vector<T>& expected : {values, {}}) {
      Read(stream, vector);
      Read(stream, matrix);
      Read(stream, packed);
      EXPECT_TRUE(vector.device() == &device && matrix.device() == &device && packed.device() == &device);
      EXPECT_EQ(CopyToHost(vector), expected);
      EXPECT_EQ(CopyToHost(matrix), expected);
      EXPECT_EQ(matrix.rows(), std::ssize(expected) / 2);
      EXPECT_EQ(CopyToHost(packed.values()), expected);
    }
    EXPECT_EQ(stream.get(), '!');
  }
}

SENONE_REAL_TEST(KaldiIoTest, EitherPrecisionIsRead) {
  const std::string bytes = Written(kBinary, Make<CuSpMatrix, T>(device, 400, Noise(1)));
  EXPECT_EQ(Doubles(Parsed<CuSpMatrix<float>>(bytes).values()), TriangleOf(400, Noise(1)));
  EXPECT_EQ(Doubles(Parsed<CuSpMatrix<double>>(bytes).values()), TriangleOf(400, Noise(1)));
}

TEST(KaldiIo, BinaryIsLaidOutAsKaldis) {
  const std::vector<float> one{1};
  EXPECT_EQ(Written(kBinary, CuVector<float>(Device::Cpu(), one)), "\0BFV \4\1\0\0\0\0\0\x80\x3f"s);
  EXPECT_EQ(Written(kNestedBinary, CuSpMatrix<float>(Device::Cpu(), 1, one)), "FP \4\1\0\0\0\0\0\x80\x3f"s);
  EXPECT_EQ(Written(kBinary, CuMatrix<double>(Device::Cpu(), 0, 7)), "\0BDM \4\0\0\0\0\4\0\0\0\0"s);
}

TEST(KaldiIo, TextMayBeUntidy) {
  const auto x = Parsed<CuMatrix<float>>("\r\n[\r\n\t+1\t-Inf \r\n\r\n 1e-60 1E60; .5 NaN]\r\n");
  EXPECT_EQ(x.rows(), 3);
  EXPECT_THAT(CopyToHost(x), ElementsAre(1, -kInfinity, 0, kInfinity, 0.5, testing::IsNan()));
  EXPECT_EQ(Parsed<CuMatrix<float>>("[]").rows(), 0);
  EXPECT_EQ(Written(kText, Parsed<CuVector<float>>("[-nan infinity]")), " [ nan inf ]\n");
}

TEST(KaldiIo, DamageIsNamed) {
  for (const auto& [input, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "the input has ended"},
           {"[ 1 2 \n 3 ]", "row 2 has 1 values, not 2"},
           {"[ 1 2,5 ]", "'2,5' in row 1 is not a number"},
           {"[ 1 2", "ends after 2 values, with no ']'"},
           {"[ " + std::string(5000, '1'), "is too long"},
           {"key [ 1 ]", "expected 'FM', 'DM' or '[' but found 'key'"},
           {"\0BFV \4\0\0\0\0"s, "found 'FV'"},
           {"\0\1\2"s, R"(found '\x00\x01\x02')"},
           {"\0BCM \0\0\0\0"s, "after 4 of the 16 bytes of the header"},
           {"\0BCM2 ________\2\0\0\0\2\0\0\0__"s, "after 1 of the 4 values"},
           {"\0BFM \10\1\0\0\0"s, "a size has 8 bytes"},
           {"\0BFM \4\xff\xff\xff\xff"s, "a size is -1"},
           {"\0BDM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f________"s, "after 1 of the 4611686014132420609 values"}}) {
    const std::string& bytes = input;
    EXPECT_THAT([&] { Parsed<CuMatrix<float>>(bytes); }, ThrowsError("Read of a matrix: ", message));
  }
  EXPECT_THAT([] { Parsed<CuVector<float>>("[ 1 \n 2 ]"); }, ThrowsError("Read of a vector", "more than one row"));
  EXPECT_THAT([] { Parsed<CuSpMatrix<float>>("[ 1 2 \n 3 4 \n 5 6 ]"); }, ThrowsError("row 1 has 2 values, not 1"));
}

TEST(KaldiIo, EveryTruncationThrowsAndLeavesTheTarget) {
  const auto source = Make<CuSpMatrix, double>(Device::Cpu(), 3, Noise(1));
  auto target = Make<CuSpMatrix, float>(Device::Cpu(), 2, Unit);
  const std::string text = Written(kText, source);
  for (const std::string& whole : {Written(kBinary, source), text.substr(0, text.size() - 1)}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      std::istringstream in(whole.substr(0, size));
      EXPECT_THAT([&] { Read(in, target); }, ThrowsError("Read of a packed matrix")) << size;
    }
  }
  EXPECT_THAT(CopyToHost(target.values()), ElementsAre(1, 0, 1));
}

TEST(KaldiIo, StreamsThatFailThrow) {
  const TempDir dir;
  CuVector<float> x(Device::Cpu(), 2);
  std::ifstream absent(dir.Path() / "absent");
  std::ifstream folder(dir.Path());
  std::ofstream closed;
  EXPECT_THAT([&] { Read(absent, x); }, ThrowsError("not open"));
  EXPECT_THAT([&] { Read(folder, x); }, ThrowsError("Read of a vector"));
  EXPECT_THAT([&] { Write(closed, kBinary, x); }, ThrowsError("Write", "2 values"));
}

/// Kaldi's programs read each of our forms and write each of theirs.
class AgainstKaldi : public testing::TestWithParam<std::tuple<KaldiForm, KaldiForm>> {
 protected:
  void SetUp() override {
    if (!FindKaldiProgram("copy-matrix")) GTEST_SKIP() << "KALDI_BIN is not set";
  }

  static KaldiForm ours() { return std::get<0>(GetParam()); }
  static KaldiForm theirs() { return std::get<1>(GetParam()); }

  /// In `arguments`, {} stands for a file that holds `input`.
  static std::string Output(const char* program, const char* arguments, const std::string& input) {
    const TempDir dir;
    return ReadCommandOutput(fmt::format("'{}' --binary={} {} 2>/dev/null", FindKaldiProgram(program).value().string(),
                                         theirs() == kBinary,
                                         fmt::format(fmt::runtime(arguments), dir.Write("in", input).string())));
  }

  // Kaldi's text has seven digits, which hold these exactly.
  const std::vector<double> values_{1, -2.5, 1024.125, 0, 0.0625, 300000};
};

INSTANTIATE_TEST_SUITE_P(, AgainstKaldi,
                         testing::Combine(testing::Values(kText, kBinary), testing::Values(kText, kBinary)));

TEST_P(AgainstKaldi, Vectors) {
  for (const std::vector<double>& values : {values_, {}}) {
    const std::string output =
        Output("copy-vector", "'{}' -", Written(ours(), CuVector<double>(Device::Cpu(), values)));
    const auto copy = Parsed<CuVector<float>>(output);
    EXPECT_EQ(Doubles(copy), values);
    EXPECT_EQ(Written(theirs(), copy), output);
  }
}

TEST_P(AgainstKaldi, Matrices) {
  for (const std::vector<double>& values : {values_, {}}) {
    const CuMatrix<double> x(Device::Cpu(), std::ssize(values) / 3, 3, values);
    const std::string output = Output("copy-matrix", "'{}' -", Written(ours(), x));
    const auto copy = Parsed<CuMatrix<float>>(output);
    EXPECT_EQ(Doubles(copy), values);
    EXPECT_EQ(copy.rows(), x.rows());
    EXPECT_EQ(Written(theirs(), copy), output);
  }
}

// No program copies a packed matrix alone, but MLLT statistics are a count of 1, a size of 3, and as many of them.
TEST_P(AgainstKaldi, PackedMatrices) {
  const auto header = [](KaldiForm form) {
    return form == kText ? "<MlltAccs> \n1 3 <G> \n"s : "\0B<MlltAccs> \10\0\0\0\0\0\0\xf0\x3f\4\3\0\0\0<G> "s;
  };
  const auto nested = [](KaldiForm form) { return form == kText ? kText : kNestedBinary; };
  const std::string one = Written(nested(ours()), CuSpMatrix<double>(Device::Cpu(), 3, values_));
  const std::string output = Output("sum-mllt-accs", "- '{}'", header(ours()) + one + one + one + "</MlltAccs> ");

  std::istringstream in(output.substr(header(theirs()).size()));
  CuSpMatrix<float> copy;
  for (int i = 0; i < 3; ++i) {
    Read(in, copy);
    EXPECT_EQ(Doubles(copy.values()), values_);
  }
  EXPECT_THAT(output, testing::HasSubstr(Written(nested(theirs()), CuSpMatrix<double>(Device::Cpu(), 3, values_))));
}

}  // namespace
}  // namespace senone
