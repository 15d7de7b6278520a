#include "src/io/text-pool.h"

#include <algorithm>

#include "cudamatrix/error.h"

namespace senone {

TextPool::Handle TextPool::Add(std::string_view text) {
  const size_t size = (text.size() / kAlignment + 1) * kAlignment;
  if (used_ + size > kBlockBytes) {
    if ((blocks_.size() + 1) * kBlockBytes > kNone * kAlignment) throw Error("the text is past the limit of 16 GB");
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    blocks_.push_back(std::make_unique_for_overwrite<char[]>(std::max(size, kBlockBytes)));
    used_ = 0;
  }
  *std::ranges::copy(text, blocks_.back().get() + used_).out = '\0';
  const size_t place = (blocks_.size() - 1) * kBlockBytes + used_;
  used_ += size;
  return static_cast<Handle>(place / kAlignment);
}

}  // namespace senone
