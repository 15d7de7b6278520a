#include "bin/kaldi/common/compute-features.h"

#include <cmath>

#include <fmt/core.h>

#include "bin/command-line.h"
#include "src/io/kaldi-log.h"
#include "src/io/keep-freed-memory.h"

namespace senone {
namespace {

void AddFrameOptions(KaldiOptions& options, FbankOptions& fbank, FbankVariant& variant) {
  options.Option("frame-length", &fbank.frame_length_ms, "in milliseconds");
  options.Option("frame-shift", &fbank.frame_shift_ms, "in milliseconds");
  options.Option("snip-edges", &fbank.snip_edges, "keep only frames inside the audio; false mirrors its ends");
  options.Option("dither", &variant.dither, "deviation of the noise added to each frame's 16-bit samples");
  options.Option("remove-dc-offset", &fbank.remove_dc_offset, "take each frame's mean away");
  options.Option("preemphasis-coefficient", &fbank.preemphasis, "share of the previous sample to take away");
  options.Option("window-type", &variant.window, "povey, hanning, hamming, sine, rectangular or blackman");
  options.Option("blackman-coeff", &variant.blackman_coefficient, "the constant term of the blackman window");
  options.Option("round-to-power-of-two", &variant.round_to_power_of_two, "pad each frame with zeros to such a size");
}

void AddBinOptions(KaldiOptions& options, FbankOptions& fbank, FbankVariant& variant) {
  options.Option("num-mel-bins", &fbank.num_bins, "triangular filters");
  options.Option("low-freq", &fbank.low_frequency, "where the first filter starts, in Hz");
  options.Option("high-freq", &fbank.high_frequency, "where the last ends; 0 or less counts down from half the rate");
  options.Option("vtln-warp", &variant.warp.factor, "divide the filters' frequencies by this");
  options.Option("vtln-low", &variant.warp.low, "below this frequency the warp fades out");
  options.Option("vtln-high", &variant.warp.high, "above this it fades out; below 0 counts down from half the rate");
  options.Option("use-energy", &variant.use_energy, "give the frame's log energy, as a first column or in place of C0");
  options.Option("raw-energy", &variant.raw_energy, "measure energy before pre-emphasis and the window");
  options.Option("energy-floor", &variant.energy_floor, "the least energy, before its log");
  options.Option("htk-compat", &variant.htk_compatible, "put the energy, or C0 times the root of 2, last");
}

void AddTableOptions(KaldiOptions& options, ExtractionRequest& request) {
  options.Option("allow-downsample", &request.allow_downsampling, "convert audio of a higher rate");
  options.Option("allow-upsample", &request.allow_upsampling, "convert audio of a lower rate");
  options.Option("channel", &request.channel, "from 0; -1 warns if there is more than one");
  options.Option("min-duration", &request.least_seconds, "leave out audio of fewer seconds");
  options.Option("subtract-mean", &request.subtract_mean, "take each utterance's mean from its features");
  options.Option("vtln-map", &request.warps, "a table of warp factors by utterance, or by speaker with --utt2spk");
  options.Option("utt2spk", &request.speakers, "a table of each utterance's speaker");
  options.Option("write-utt2dur", &request.durations, "a table to write each utterance's seconds to");
}

}  // namespace

int ComputeFeatures(KaldiOptions& options, ExtractionRequest& request) {
  auto rate = static_cast<float>(request.fbank.sample_rate);
  std::string format = "kaldi";
  bool unused_flag = false;
  int unused_count = -1;
  options.Option("sample-frequency", &rate, "the audio's rate, in Hz");
  options.Option("output-format", &format, "kaldi or htk");
  options.Option("debug-mel", &unused_flag, "accepted, with no effect");
  options.Option("max-feature-vectors", &unused_count, "accepted, with no effect");
  AddFrameOptions(options, request.fbank, request.variant);
  AddBinOptions(options, request.fbank, request.variant);
  AddTableOptions(options, request);
  const std::vector<std::string> arguments = options.Parse(2);

  CheckChoice("output-format", format, {"kaldi", "htk"});
  CheckBetween("sample-frequency", rate, 1, 1e6);
  CheckBetween("channel", request.channel, -1, UINT16_MAX);
  if (rate != std::floor(rate)) throw Error(fmt::format("--sample-frequency takes a whole number, not {}", rate));
  request.fbank.sample_rate = static_cast<int>(rate);
  request.write_htk = format == "htk";
  request.waves = arguments[0];
  request.features = arguments[1];
  KeepFreedMemory();
  const ExtractionCounts counts = ExtractFeatures(request);
  KaldiLog(fmt::format(" Done {} out of {} utterances.", counts.written, counts.read));
  return counts.written > 0 ? 0 : 1;
}

}  // namespace senone
