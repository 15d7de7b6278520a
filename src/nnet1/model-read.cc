#include <fmt/core.h>

#include "src/io/error-label.h"
#include "src/nnet1/model-file.h"
#include "src/nnet1/token-reader.h"
#include "src/tables/extended-input.h"

namespace senone {
namespace {

Nnet1Model ReadModel(TokenReader& in, int depth);

void ReadBranches(TokenReader& in, int depth, Nnet1Layer& layer) {
  if (depth == kMaxNnet1Nesting) throw Error(fmt::format("models are nested more than {} deep", kMaxNnet1Nesting));
  in.Expect("<NestedNnetCount>");
  for (int32_t count = in.Integer(), i = 0; i < count; ++i) {
    WithErrorLabel(fmt::format("nested model {} of {}", i + 1, count), [&] {
      in.Expect("<NestedNnet>");
      in.Integer();
      layer.branches.push_back(ReadModel(in, depth + 1));
    });
  }
  in.Expect("</ParallelComponent>");
}

Nnet1Layer ReadLayer(TokenReader& in, const Nnet1Type& type, int depth) {
  Nnet1Layer layer{.kind = type.kind};
  layer.output_dim = in.Integer();
  layer.input_dim = in.Integer();
  while (in.TakeSetting(layer)) {
  }
  if (type.has_list) layer.list = in.Integers();
  if (type.kind == Nnet1Kind::kParallel) ReadBranches(in, depth, layer);
  if (type.kind == Nnet1Kind::kRbm) {
    layer.visible = RbmUnitsNamed(in.Word());
    layer.hidden = RbmUnitsNamed(in.Word());
  }
  CheckSettings(layer);
  for (const Nnet1Array& array : ArraysOf(layer)) {
    if (!array.tag.empty()) in.Expect(array.tag);
    layer.arrays.push_back(WithErrorLabel(array.name, [&] { return in.Array(array.rows == 0); }));
    CheckArray(array, layer.arrays.back());
  }
  in.Take("<!EndOfComponent>");
  return layer;
}

Nnet1Model ReadModel(TokenReader& in, int depth) {
  if (in.AtEnd()) throw Error("the input ends where a model should be");
  Nnet1Model model;
  const bool opened = in.Take("<Nnet>");
  while (!in.Take("</Nnet>")) {
    if (in.AtEnd() && !opened) break;
    if (in.AtEnd())
      throw Error(fmt::format("the input ends after {} components, with no </Nnet>", model.layers.size()));
    const std::string marker = in.Word();
    WithErrorLabel(LayerLabel(model.layers.size(), marker),
                   [&] { AppendLayer(ReadLayer(in, TypeWithMarker(marker), depth), model); });
  }
  return model;
}

}  // namespace

Nnet1Model ReadNnet1(std::istream& in) {
  const bool binary = in.peek() == '\0';
  if (binary && in.ignore().get() != 'B') throw Error("it starts with a zero byte but not with Kaldi's binary mark");
  TokenReader tokens(in, binary);
  return ReadModel(tokens, 0);
}

Nnet1Model ReadNnet1(std::string_view name) {
  ExtendedInput input(ExtendedName::ForReading(name));
  Nnet1Model model = WithErrorLabel(input.Name(), [&] { return ReadNnet1(input.Stream()); });
  input.Finish();
  return model;
}

}  // namespace senone
