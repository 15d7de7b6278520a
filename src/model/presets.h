#pragma once

#include <string>
#include <vector>

#include "nnet/network-file.h"

namespace senone {

/// The files in presets/, which are compiled in.
std::vector<NetworkFile> Presets();
/// "tdnn-small, tdnnf-large, ...".
std::string PresetNames();
/// A preset, or else the file at that path.
NetworkFile FindNetworkFile(const std::string& name);

}  // namespace senone
