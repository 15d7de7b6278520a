#include <fmt/core.h>

#include <cmath>
#include <iterator>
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
  /// Empty if there are gaps between the rows.
  std::span<const T> Whole() const {
    const bool dense = values_.rows() == 1 || values_.stride() == cols();
    return {values_.data(), static_cast<size_t>(dense ? values_.rows() * cols() : 0)};
  }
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
  const int32_t narrow = NarrowSide(size);
  return char{sizeof narrow} + std::string(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

template <class T>
void WriteBinary(std::ostream& out, bool with_mark, KaldiObject object, const HostRows<T>& x) {
  std::string header = std::string(with_mark ? kBinaryMark : "") + BinaryToken(object, ElementTypeOf<T>()) + ' ';
  if (object != kVector) header += BinarySize(x.rows());
  if (object != kPacked) header += BinarySize(x.cols());
  WriteBytes(out, header);
  if (!x.Whole().empty()) return WriteValues(out, x.Whole());
  for (int64_t row = 0; row < x.rows(); ++row) WriteValues(out, x[row]);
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
