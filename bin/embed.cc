#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/inference/model-input.h"
#include "src/speakers/embedder.h"
#include "src/tables/table-writer.h"

namespace senone {

void EmbedCommand(CommandLine& command_line) {
  std::string model_path;
  std::string data;
  std::string wspecifier;
  double max_skipped_share = SkipLog::kDefaultMaxShare;
  command_line.Describe("Writes each utterance's speaker embedding to a Kaldi table, sorted by key.");
  command_line.Positional("MODEL", &model_path, "a model file, or the folder that 'senone train --task speaker' wrote");
  command_line.Positional("DATA", &data, "a Kaldi data directory, or one audio file");
  command_line.Positional("WSPECIFIER", &wspecifier, "such as ark,scp:a.ark,a.scp, or ark,t:- for text");
  command_line.Option("max-skipped", "X", &max_skipped_share, "fail if a greater share of utterances is unusable");
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckBetween("max-skipped", max_skipped_share, 0, 1);

  device_options.Run([&](Device& device, ElementType precision) {
    Model model = Model::Load(model_path, Task::kSpeaker, device, precision);
    const Corpus corpus = ReadModelInput(model.front_end, {&data, 1});
    WriteTable(wspecifier, [&](TableWriter& table) {
      SkipLog skips(max_skipped_share);
      const Embeddings embeddings = EmbedCorpus(model, corpus, AllUtterances(corpus), skips);
      skips.Finish(corpus.utterances.size());
      for (int64_t i = 0; i < embeddings.Count(); ++i)
        table.Add(embeddings.keys[i], VectorView(Device::Cpu(), embeddings.Row(i).data(), embeddings.dim));
    });
  });
}

}  // namespace senone
