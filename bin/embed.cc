#include "bin/commands.h"
#include "bin/data-options.h"
#include "bin/device-options.h"
#include "bin/skip-option.h"
#include "src/inference/model-input.h"
#include "src/speakers/embedder.h"
#include "src/tables/table-writer.h"

namespace senone {

void EmbedCommand(CommandLine& command_line) {
  std::string model_path;
  std::string data;
  std::string wspecifier;
  command_line.Describe("Writes each utterance's speaker embedding to a Kaldi table, sorted by key.");
  command_line.Positional("MODEL", &model_path, "a model file, or the folder that 'senone train --task speaker' wrote");
  command_line.Positional("DATA", &data, fmt::format("{}; or one audio file", kDataArgumentHelp));
  command_line.Positional("WSPECIFIER", &wspecifier, "such as ark,scp:a.ark,a.scp, or ark,t:- for text");
  ChannelOption channel_option(command_line);
  SkipOption skip_option(command_line);
  DeviceOptions device_options(command_line);
  command_line.Parse();
  const int16_t channel = channel_option.Channel();
  SkipLog skips(skip_option.MaxShare());

  device_options.Run([&](Device& device, ElementType precision) {
    Model model = Model::Load(model_path, Task::kSpeaker, device, precision, WeightUse::kInference);
    const Corpus corpus = ReadModelInput(model.front_end, {&data, 1}, channel);
    WriteTable(wspecifier, [&](TableWriter& table) {
      const Embeddings embeddings = EmbedCorpus(model, corpus, AllUtterances(corpus), skips);
      skips.Finish(corpus.size());
      for (int64_t i = 0; i < embeddings.Count(); ++i)
        table.Add(embeddings.keys[i], VectorView(Device::Cpu(), embeddings.Row(i).data(), embeddings.dim));
    });
  });
}

}  // namespace senone
