#include <filesystem>

#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/corpus/read-corpus.h"
#include "src/speakers/backend/train-back-end.h"

namespace senone {

void PldaCommand(CommandLine& command_line) {
  std::string rspecifier;
  std::string speakers;
  std::string out;
  std::optional<std::string> transform_out;
  BackEndSettings settings;
  command_line.Describe(
      "Learns centring, LDA and PLDA from embeddings, in double precision, for 'senone verify --plda'.");
  command_line.Positional("RSPECIFIER", &rspecifier, "a Kaldi table of embeddings, such as scp:xvector.scp");
  command_line.Positional("UTT2SPK", &speakers, "lines of 'key speaker', or a data directory or manifest");
  command_line.Positional("OUT", &out, "the file to write, which Kaldi's programs read too");
  command_line.Option("lda-dim", "N", &settings.lda_dim,
                      fmt::format("0 for no LDA (default: {}, or as many as the embeddings and speakers allow)",
                                  BackEndSettings::kUsualLdaDim));
  command_line.Option("iterations", "N", &settings.iterations, "of PLDA's EM");
  command_line.Option("transform-out", "FILE", &transform_out,
                      "also write the centring and LDA as one matrix, for Kaldi's transform-vec");
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckBetween("lda-dim", settings.lda_dim, 0, 100000);
  CheckBetween("iterations", settings.iterations, 1, 10000);
  if (transform_out == out) throw UsageError("OUT and --transform-out are the same file");

  const TextTable utt2spk = ReadSpeakers(speakers);
  const Embeddings embeddings = ReadEmbeddings(rspecifier);
  device_options.Run([&](Device& device, ElementType /*precision*/) {
    const BackEnd back_end = TrainBackEnd(device, embeddings, utt2spk, settings);
    WriteBackEnd(back_end, out);
    if (transform_out) WriteAffineTransform(back_end.projection, *transform_out);
  });
}

}  // namespace senone
