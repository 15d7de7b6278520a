#include <fmt/compile.h>
#include <fmt/format.h>

#include "src/io/large-text.h"
#include "src/lm/arpa.h"

namespace senone {
namespace {

constexpr size_t kBlockBytes = 1U << 16U;

void AppendWords(const NgramTable& table, int order, const Ngram& ngram, fmt::memory_buffer& text) {
  if (order > 1) AppendWords(table, order - 1, table.orders[order - 1][ngram.link], text);
  text.push_back(order > 1 ? ' ' : '\t');
  text.append(table.words[ngram.word]);
}

}  // namespace

void WriteArpa(const NgramTable& table, const std::filesystem::path& path) {
  WriteLargeText(path, [&](const TextSink& write) {
    fmt::memory_buffer text;
    const fmt::appender out(text);
    fmt::format_to(out, "\\data\\\n");
    for (int order = 1; order <= table.Order(); ++order)
      fmt::format_to(out, "ngram {}={}\n", order, table.orders[order].size());
    for (int order = 1; order <= table.Order(); ++order) {
      fmt::format_to(out, "\n\\{}-grams:\n", order);
      for (const Ngram& ngram : table.orders[order]) {
        fmt::format_to(out, FMT_COMPILE("{}"), ngram.log_prob);
        AppendWords(table, order, ngram, text);
        if (ngram.backoff != 0) fmt::format_to(out, FMT_COMPILE("\t{}"), ngram.backoff);
        text.push_back('\n');
        if (text.size() < kBlockBytes) continue;
        write({text.data(), text.size()});
        text.clear();
      }
    }
    fmt::format_to(out, "\n\\end\\\n");
    write({text.data(), text.size()});
  });
}

}  // namespace senone
