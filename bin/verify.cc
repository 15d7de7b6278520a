#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/speakers/backend/verifier.h"

namespace senone {

void VerifyCommand(CommandLine& command_line) {
  std::string rspecifier;
  VerifySettings settings;
  std::optional<int64_t> cohort_top;
  command_line.Describe(
      "Prints 'key key score' for each trial: the embeddings' cosine, or PLDA's log-likelihood ratio.");
  command_line.Positional("RSPECIFIER", &rspecifier, "a Kaldi table of embeddings, such as scp:xvector.scp");
  command_line.Positional("TRIALS", &settings.trials, "lines of 'key key [target|nontarget]' or '1|0 path path'");
  command_line.Option("plda", "FILE", &settings.back_end.plda, "from 'senone plda' or from Kaldi");
  command_line.Option("mean", "FILE", &settings.back_end.mean, "Kaldi's mean.vec, to subtract first");
  command_line.Option("transform", "FILE", &settings.back_end.transform, "Kaldi's transform.mat, to apply next");
  command_line.Option("enroll", "SPK2UTT", &settings.enrolments,
                      "lines of 'speaker key key ...'; a trial then begins with a speaker");
  command_line.Option("cohort", "RSPECIFIER", &settings.cohort,
                      "other speakers' embeddings, to normalise the scores by");
  command_line.Option("cohort-top", "N", &cohort_top,
                      fmt::format("how many of the best cohort scores count (default: {})", settings.cohort_top));
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckBetween("cohort-top", cohort_top, 2, 10'000'000);
  if (cohort_top && !settings.cohort) throw UsageError("--cohort-top needs --cohort");
  settings.cohort_top = cohort_top.value_or(settings.cohort_top);

  const Verifier verifier(settings);
  const Embeddings embeddings = ReadEmbeddings(rspecifier);
  device_options.Run([&](Device& device, ElementType /*precision*/) {
    PrintScores(verifier.Trials(), verifier.Score(device, embeddings));
  });
}

}  // namespace senone
