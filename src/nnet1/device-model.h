#pragma once

#include "src/nnet1/translation.h"

namespace senone {

/// An nnet1 model that is ready for an engine.
struct Nnet1OnDevice {
  Nnet1OnDevice(const Nnet1Model& model, const TranslationOptions& options, Device& device, ElementType precision)
      : translation(model, options), parameters(translation.network(), device, precision) {
    translation.CopyToParameters(model, parameters);
  }

  const Network& network() const { return translation.network(); }

  Nnet1Translation translation;
  Parameters parameters;
};

}  // namespace senone
