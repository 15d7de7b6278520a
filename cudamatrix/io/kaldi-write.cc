#include <fmt/core.h>

#include <cmath>
#include <iterator>
#include <limits>
#include <ostream>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"

namespace senone::detail {
namespace {

using enum KaldiObject;

/// The rows of an object in the host's memory, as its forms lay them out.
template <class T>
class HostRows {
 public:
  HostRows(KaldiObject object, MatrixView<const T> values) : packed_(object == kPacked), values_(values) {
    // Kaldi refuses a matrix with only one side of zero.
    if (values.rows() == 0 || values.cols() == 0) {
      values_ = {};
    } else if (values.device()->properties().is_gpu) {
      copy_ = CopyToHost(values);
      values_ = {Device::Cpu(), copy_.data(), values.rows(), values.cols()};
    }
  }

  int64_t rows() const { return packed_ ? TriangleCellAt(values_.cols()).row : values_.rows(); }
  int64_t cols() const { return values_.cols(); }
  std::span<const T> operator[](int64_t row) const {
    if (packed_) return {values_.data() + PackedSize(row), static_cast<size_t>(row + 1)};
    return {values_.data() + row * values_.stride(), static_cast<size_t>(cols())};
  }

 private:
  bool packed_;
  MatrixView<const T> values_;
  std::vector<T> copy_;
};

void WriteBytes(std::ostream& out, std::string_view bytes) {
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
}

std::string BinarySize(int64_t size) {
  if (size > std::numeric_limits<int32_t>::max()) {
    throw Error(fmt::format("Write: Kaldi's binary form cannot hold a side of {}", size));
  }
  const auto narrow = static_cast<int32_t>(size);
  return char{sizeof narrow} + std::string(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

template <class T>
void WriteBinary(std::ostream& out, bool with_mark, KaldiObject object, const HostRows<T>& x) {
  std::string header = std::string(with_mark ? kBinaryMark : "") + BinaryToken(object, ElementTypeOf<T>()) + ' ';
  if (object != kVector) header += BinarySize(x.rows());
  if (object != kPacked) header += BinarySize(x.cols());
  WriteBytes(out, header);
  for (int64_t row = 0; row < x.rows(); ++row) {
    WriteBytes(out, {reinterpret_cast<const char*>(x[row].data()), x[row].size_bytes()});
  }
}

template <class T>
void WriteText(std::ostream& out, KaldiObject object, const HostRows<T>& x) {
  const char* row_start = object == kVector ? " " : (object == kMatrix ? "\n  " : "\n");
  WriteBytes(out, object == kPacked ? "[" : " [");
  for (int64_t row = 0; row < x.rows(); ++row) {
    std::string line = row_start;
    // Kaldi reads "nan" but not "-nan".
    for (const T value : x[row])
      fmt::format_to(back_inserter(line), "{} ", std::isnan(value) ? std::abs(value) : value);
    WriteBytes(out, line);
  }
  WriteBytes(out, x.rows() == 0 ? " ]\n" : "]\n");
}

}  // namespace

void WriteKaldi(std::ostream& out, KaldiForm form, KaldiObject object, ConstTensorView values) {
  WithReal(values.type(), [&]<class T>() {
    const HostRows<T> rows(object, values.As<T>());
    if (form == KaldiForm::kText) return WriteText(out, object, rows);
    WriteBinary(out, form == KaldiForm::kBinary, object, rows);
  });
  if (!out) throw Error(fmt::format("Write: the stream did not take all of {} values", values.rows() * values.cols()));
}

}  // namespace senone::detail
