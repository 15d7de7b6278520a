#include <sstream>

#include "cudamatrix/io/kaldi-compressed.h"
#include "src/io/read-bytes.h"
#include "src/tables/random-access-table-reader.h"
#include "src/tables/table-writer.h"
#include "src/tables/wave.h"
#include "tests/fuzz/driver/parsers.h"
#include "tests/support/test-audio.h"

namespace senone {
namespace {

using Matrix = HostMatrix<float>;
using Alignment = std::vector<int32_t>;

Matrix Ramp(int64_t rows, int64_t cols) {
  Matrix x{rows, cols, std::vector<float>(rows * cols)};
  for (size_t i = 0; i < x.values.size(); ++i) x.values[i] = 0.37F * static_cast<float>(i) - 2;
  return x;
}

template <class Object>
std::string Archive(const std::string& options, const Object& object) {
  WriteTable(options + ":seed.ark", [&](TableWriter& table) {
    for (const char* key : {"a", "b"}) table.Add(key, object);
  });
  return ReadFile("seed.ark");
}

template <class Object>
std::vector<std::string> BothForms(const Object& object) {
  return {Archive("ark", object), Archive("ark,t", object)};
}

/// Each object is written out too, which reads all that it claims to hold.
template <class Object>
void ReadTable(const std::string& specifier) {
  TableReader reader(specifier);
  for (Object object; reader.Next(object);) {
    reader.EstimateCount();
    if constexpr (std::is_same_v<Object, Wave>) {
      object.KeepChannel(object.channels - 1);
    } else {
      std::ostringstream out;
      Write(out, KaldiForm::kBinary, object);
    }
  }
}

template <class Object>
Parser ArchiveParser(std::string name, std::vector<std::string> seeds) {
  const auto parse = [](std::string_view input) { ReadTable<Object>("ark:" + Put("x.ark", input)); };
  return {std::move(name), parse, std::move(seeds)};
}

template <class Object>
Parser StreamParser(std::string name, const Object& example) {
  const auto parse = [](std::string_view input) {
    std::istringstream in{std::string(input)};
    Object object;
    Read(in, object);
    std::ostringstream() << object;
  };
  Parser parser{std::move(name), parse, {}};
  for (const KaldiForm form : {KaldiForm::kText, KaldiForm::kBinary}) {
    std::ostringstream out;
    Write(out, form, example);
    parser.seeds.push_back(out.str());
  }
  return parser;
}

std::vector<std::string> MatrixArchives() {
  using enum CompressionMethod;
  using std::string_literals::operator""s;
  const Matrix x = Ramp(9, 2);
  std::vector<std::string> seeds = BothForms(x);
  seeds.push_back(Archive("ark", HostMatrix<double>{1, 2, {1, 2}}));
  for (const auto method : {kByQuartiles, kTwoBytes, kOneByte}) seeds.push_back(Archive("ark", Compressed{x, method}));
  seeds.push_back(Archive("ark", HtkFeatures{x}));
  // HTK's compressed form, which we only read.
  seeds.push_back("a \0\0\0\6\0\1\x86\xa0\0\2\x14\x09\x40\0\0\0\x3f\x80\0\0\0\3\xff\xfdxx"s);
  return seeds;
}

/// The parts are a specifier, a script and an archive.
void ReadBySpecifier(std::string_view input) {
  const std::vector<std::string> parts = SplitParts(input, 3);
  const std::string specifier = Confined(parts[0]);
  Put("x.scp", Confined(parts[1]));
  Put("x.ark", parts[2]);
  RandomAccessTableReader<Matrix> by_key(specifier);
  for (const char* key : {"a", "b", "c"}) by_key.Find(key);
  ReadTable<Matrix>(specifier);
}

std::vector<std::string> SpecifiedTables() {
  WriteTable("ark,scp:x.ark,x.scp", [](TableWriter& table) {
    for (const char* key : {"a", "b"}) table.Add(key, Ramp(4, 3));
  });
  const std::string archive = ReadFile("x.ark");
  return {JoinParts({"scp:x.scp", ReadFile("x.scp"), archive}), JoinParts({"ark,s,cs,o:x.ark:0", "", archive}),
          JoinParts({"scp,p:x.scp", "a x.ark:2[0:5,1:2]\nb x.ark:2[:,0:0]\nc.fea=x.ark:2[1,2]\nd true |\n", archive})};
}

/// The parts are options, the labels and their list.
void ReadLabels(std::string_view input) {
  const std::vector<std::string> parts = SplitParts(input, 3);
  const std::string list = parts[2].empty() ? "" : "," + Put("list", parts[2]);
  TableReader reader(Confined(parts[0]) + ":" + Put("x.mlf", parts[1]) + list);
  for (Alignment alignment; reader.Next(alignment);) {
  }
}

}  // namespace

std::vector<Parser> Parsers() {
  const Alignment alignment{7, 7, 2};
  const std::vector<double> values{1, -2.5, 1e300};
  return {ArchiveParser<Matrix>("matrix", MatrixArchives()),
          ArchiveParser<std::vector<float>>("vector", BothForms(values)),
          ArchiveParser<Alignment>("alignment", BothForms(alignment)),
          ArchiveParser<Posterior>("posterior", BothForms(Posterior::OfAlignment(alignment))),
          ArchiveParser<int32_t>("integer", BothForms(int32_t{3})),
          ArchiveParser<float>("number", BothForms(0.5F)),
          ArchiveParser<std::string>("word", BothForms(std::string("speaker"))),
          ArchiveParser<Wave>("wave", {"a " + WavBytes(Tone(440, 8000, 16), 8000)}),
          StreamParser("device-matrix", CuMatrix<double>(Device::Cpu(), 3, 1, values)),
          StreamParser("packed", CuSpMatrix<double>(Device::Cpu(), 2, values)),
          {"specifier", ReadBySpecifier, SpecifiedTables()},
          {"labels",
           ReadLabels,
           {JoinParts({"mlf", "#!MLF!#\n\"*/a.lab\"\n0 200000 sil -1.5\n200000 300000 \"b\"\n.\n", "sil\nb\n"}),
            JoinParts({"mlf,period=12.5", "#!MLF!#\n\"a.lab\"\n0 250000 3\n.\n"})}}};
}

}  // namespace senone
