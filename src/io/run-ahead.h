#pragma once

#include <functional>
#include <future>

#include "src/io/channel.h"

namespace senone {

template <class Item>
using ItemSink = std::function<void(Item)>;

/// Gives `take` the items that `produce` hands to its argument, in order. With `on_own_thread`, `produce` works on an
/// item while one waits and one is being taken. An exception from either stops the other, and comes out here.
template <class Item>
void RunAhead(bool on_own_thread, const std::function<void(const ItemSink<Item>&)>& produce,
              const ItemSink<Item>& take) {
  if (!on_own_thread) return produce(take);
  struct Unwanted {};
  Channel<Item> items(1);
  auto producing = std::async(std::launch::async, [&] {
    const typename Channel<Item>::Closer closer(items);
    produce([&](Item item) {
      if (!items.Push(std::move(item))) throw Unwanted{};
    });
  });
  const typename Channel<Item>::Closer stop_producing(items);
  while (std::optional<Item> item = items.Pop()) take(*std::move(item));
  producing.get();
}

}  // namespace senone
