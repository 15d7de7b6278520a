#include <fmt/format.h>

#include <ostream>

#include "src/io/error-label.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"
#include "src/tables/extended-output.h"

namespace senone {
namespace {

void CheckWritable(const Nnet1Model& model, int depth) {
  if (depth > kMaxNnet1Nesting) throw Error(fmt::format("models are nested more than {} deep", kMaxNnet1Nesting));
  for (size_t i = 0; i < model.layers.size(); ++i) {
    const Nnet1Layer& layer = model.layers[i];
    WithErrorLabel(LayerLabel(i, TypeOf(layer.kind).marker), [&] {
      CheckSettings(layer);
      size_t next = 0;
      for (const Nnet1Array& array : ArraysOf(layer)) CheckArray(array, layer.arrays.at(next++));
      for (const Nnet1Model& branch : layer.branches) CheckWritable(branch, depth + 1);
    });
  }
}

class ModelWriter {
 public:
  ModelWriter(std::ostream& out, bool binary) : out_(out), binary_(binary) {}

  void Model(const Nnet1Model& model) {
    Word("<Nnet>");
    EndLine();
    for (const Nnet1Layer& layer : model.layers) Layer(layer);
    Word("</Nnet>");
    EndLine();
  }

 private:
  void Layer(const Nnet1Layer& layer) {
    const Nnet1Type& type = TypeOf(layer.kind);
    Word(type.marker);
    Number(static_cast<int32_t>(layer.output_dim));
    Number(static_cast<int32_t>(layer.input_dim));
    EndLine();
    for (const Nnet1Tag& tag : type.tags) {
      Word(tag.name);
      std::visit([&](auto setting) { Number(layer.*setting); }, tag.setting);
      if (tag.name == "<PatchStride>") EndLine();
    }
    if (!type.tags.empty() && HasLineOfTags(layer.kind)) EndLine();
    if (type.has_list) List(layer.list);
    if (layer.kind == Nnet1Kind::kParallel) Branches(layer.branches);
    if (layer.kind == Nnet1Kind::kRbm) {
      Word(NameOf(layer.visible));
      Word(NameOf(layer.hidden));
    }
    size_t next = 0;
    for (const Nnet1Array& array : ArraysOf(layer)) Array(array, layer.arrays[next++]);
    Word("<!EndOfComponent>");
    EndLine();
  }

  /// Scripts pick lines out of text models, so lines end where Kaldi's do.
  static bool HasLineOfTags(Nnet1Kind kind) {
    using enum Nnet1Kind;
    return kind != kAddShift && kind != kRescale && kind != kDropout && kind != kMaxPooling && kind != kAveragePooling;
  }

  void Branches(const std::vector<Nnet1Model>& branches) {
    Word("<NestedNnetCount>");
    Number(static_cast<int32_t>(branches.size()));
    EndLine();
    int32_t number = 0;
    for (const Nnet1Model& branch : branches) {
      Word("<NestedNnet>");
      Number(++number);
      EndLine();
      Model(branch);
    }
    Word("</ParallelComponent>");
  }

  void Array(const Nnet1Array& array, const HostMatrix<float>& values) {
    if (array.name == "b_w_gifo_x_") EndLine();
    if (!array.tag.empty()) {
      Word(array.tag);
      EndLine();
    }
    const KaldiForm form = binary_ ? KaldiForm::kNestedBinary : KaldiForm::kText;
    array.rows == 0 ? Write(out_, form, values.values) : Write(out_, form, values);
  }

  void List(const std::vector<int32_t>& values) {
    if (binary_) {
      Number(static_cast<int32_t>(values.size()));
      for (const int32_t value : values) Raw(value);
    } else {
      out_ << fmt::format("[ {} ]\n", fmt::join(values, " "));
    }
  }

  template <class T>
  void Number(T value) {
    if (!binary_) return Word(fmt::format("{}", value));
    out_.put(sizeof value);
    Raw(value);
  }

  template <class T>
  void Raw(T value) {
    out_.write(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void Word(std::string_view word) { out_ << word << ' '; }
  void EndLine() {
    if (!binary_) out_ << '\n';
  }

  std::ostream& out_;
  bool binary_;
};

}  // namespace

void WriteNnet1(const Nnet1Model& model, std::string_view name, bool binary) {
  WithErrorLabel(fmt::format("{}: not written", name), [&] { CheckWritable(model, 0); });
  WriteExtended(name, [&](std::ostream& out) {
    if (binary) out.put('\0').put('B');
    ModelWriter(out, binary).Model(model);
  });
}

}  // namespace senone
