#include "src/speakers/backend/back-end.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <numeric>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"
#include "src/io/error-label.h"
#include "src/tables/extended-input.h"
#include "src/tables/extended-output.h"

namespace senone {
namespace {

constexpr std::string_view kVersion = "1";

/// Empty at the end of the input.
std::string ReadToken(std::istream& in) {
  constexpr int kLongestToken = 64;
  std::string token;
  in >> std::setw(kLongestToken) >> token;
  return token.starts_with(detail::kBinaryMark) ? token.substr(detail::kBinaryMark.size()) : token;
}

void Expect(std::string_view wanted, std::string_view token) {
  if (token == wanted) return;
  throw Error(token.empty() ? fmt::format("it ends before {}", wanted)
                            : fmt::format("{} is missing: it is damaged, or not a PLDA file", wanted));
}

void CheckFinite(std::string_view what, const std::vector<double>& values) {
  if (values.empty()) throw Error(fmt::format("the {} is empty", what));
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad != values.end()) throw Error(fmt::format("the {} holds {}", what, *bad));
}

void ReadMean(std::istream& in, std::vector<double>& mean) {
  Read(in, mean);
  CheckFinite("mean", mean);
}

void ReadTransform(std::istream& in, HostMatrix<double>& transform) {
  Read(in, transform);
  CheckFinite("transform", transform.values);
}

Plda ReadPlda(std::istream& in) {
  Plda plda;
  Expect("<Plda>", ReadToken(in));
  ReadMean(in, plda.mean);
  ReadTransform(in, plda.transform);
  Read(in, plda.psi);
  Expect("</Plda>", ReadToken(in));
  CheckFinite("list of variances", plda.psi);
  if (const double least = std::ranges::min(plda.psi); least < 0) throw Error(fmt::format("a variance is {}", least));
  const int64_t dim = std::ssize(plda.mean);
  if (plda.transform.rows != dim || plda.transform.cols != dim || std::ssize(plda.psi) != dim) {
    throw Error(fmt::format("a mean of {} values, a {} transform and {} variances do not fit together", dim,
                            ShapeText(plda.transform.rows, plda.transform.cols), plda.psi.size()));
  }
  return plda;
}

/// Empty if the input has ended, as Kaldi's files do here.
Projection ReadProjection(std::istream& in) {
  Projection projection;
  std::string token = ReadToken(in);
  if (token.empty()) return projection;
  Expect("<SenoneProjection>", token);
  Expect("<Version>", ReadToken(in));
  token = ReadToken(in);
  if (!token.empty() && token != kVersion)
    throw Error(fmt::format("it has version {}, and this program reads {}", token, kVersion));
  Expect("<Mean>", ReadToken(in));
  ReadMean(in, projection.mean);
  token = ReadToken(in);
  if (token == "<Lda>") {
    ReadTransform(in, projection.transform);
    token = ReadToken(in);
  }
  Expect("</SenoneProjection>", token);
  return projection;
}

/// Calls `read` on the file, if there is one, and adds its name to errors and to `names`.
void ReadPart(const std::optional<std::string>& file, std::string& names,
              const std::function<void(std::istream&)>& read) {
  if (!file) return;
  ExtendedInput input(ExtendedName::ForReading(*file));
  WithErrorLabel(input.Name(), [&] {
    read(input.Stream());
    input.Finish();
  });
  names += (names.empty() ? "" : ", ") + input.Name();
}

}  // namespace

void BackEnd::CheckFits(int64_t dim, std::string_view source) const {
  const auto check = [&](bool fits, std::string_view step, int64_t takes, int64_t gets, std::string_view from) {
    if (!fits)
      throw Error(fmt::format("{}: the {} takes {} values but gets {} from {}", name, step, takes, gets, from));
  };
  const auto& [mean, transform] = projection;
  const bool transforms = !transform.values.empty();
  check(mean.empty() || std::ssize(mean) == dim, "centring", std::ssize(mean), dim, source);
  check(!transforms || transform.cols == dim || transform.cols == dim + 1, "transform", transform.cols, dim, source);
  const int64_t projected = projection.OutputDim(dim);
  check(plda.transform.cols == projected, "PLDA", plda.transform.cols, projected,
        transforms ? "the transform" : fmt::format("{}; Kaldi's models need their --mean and --transform", source));
}

BackEnd ReadBackEnd(const BackEndFiles& files) {
  BackEnd back_end;
  ReadPart(files.plda, back_end.name, [&](std::istream& in) {
    back_end.plda = ReadPlda(in);
    back_end.projection = ReadProjection(in);
    if (!back_end.projection.IsEmpty() && (files.mean || files.transform)) {
      throw Error("it holds its own centring and LDA, so leave out --mean and --transform");
    }
  });
  ReadPart(files.mean, back_end.name, [&](std::istream& in) { ReadMean(in, back_end.projection.mean); });
  ReadPart(files.transform, back_end.name, [&](std::istream& in) { ReadTransform(in, back_end.projection.transform); });
  return back_end;
}

void WriteBackEnd(const BackEnd& back_end, std::string_view name) {
  constexpr KaldiForm kForm = KaldiForm::kNestedBinary;
  const Plda& plda = back_end.plda;
  const auto& projection = back_end.projection;
  WriteExtended(name, [&](std::ostream& out) {
    Write(out << detail::kBinaryMark << "<Plda> ", kForm, plda.mean);
    Write(out, kForm, plda.transform);
    Write(out, kForm, plda.psi);
    Write(out << "</Plda> <SenoneProjection> <Version> " << kVersion << " <Mean> ", kForm, projection.mean);
    if (!projection.transform.values.empty()) Write(out << "<Lda> ", kForm, projection.transform);
    out << "</SenoneProjection> ";
  });
}

void WriteAffineTransform(const Projection& projection, std::string_view name) {
  const auto& [mean, lda] = projection;
  const int64_t dim = std::ssize(mean);
  HostMatrix<double> affine{projection.OutputDim(dim), dim + 1, {}};
  affine.values.resize(affine.rows * affine.cols);
  for (int64_t row = 0; row < affine.rows; ++row) {
    double* values = &affine.values[row * affine.cols];
    if (lda.values.empty()) {
      values[row] = 1;
    } else {
      std::copy_n(&lda.values[row * dim], dim, values);
    }
    values[dim] = -std::inner_product(mean.begin(), mean.end(), values, 0.0);
  }
  WriteExtended(name, [&](std::ostream& out) { Write(out, KaldiForm::kBinary, affine); });
}

}  // namespace senone
