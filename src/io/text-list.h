#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <string_view>
#include <utility>

namespace senone {

/// A list of texts that are kept elsewhere, so that a corpus's transcripts need not be copied.
class TextList {
 public:
  TextList() = default;
  TextList(size_t size, std::function<std::string_view(size_t)> text_at) : size_(size), text_at_(std::move(text_at)) {}
  /// The strings must outlive it.
  template <std::ranges::contiguous_range Strings>
  TextList(const Strings& strings)  // NOLINT(google-explicit-constructor): it is a view, as a span is.
      : TextList(std::size(strings), [first = std::data(strings)](size_t i) { return std::string_view(first[i]); }) {}

  auto All() const { return std::views::iota(size_t{0}, size_) | std::views::transform(std::cref(text_at_)); }

  friend TextList operator+(const TextList& a, const TextList& b) {
    return {a.size_ + b.size_, [a, b](size_t i) { return i < a.size_ ? a.text_at_(i) : b.text_at_(i - a.size_); }};
  }

 private:
  size_t size_ = 0;
  std::function<std::string_view(size_t)> text_at_;
};

}  // namespace senone
