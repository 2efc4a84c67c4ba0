#include "sampling/selection.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace filbert {
namespace {

constexpr std::size_t kShortRun = 8;

// Moves the items that `goes_first` to the front, and returns their number.
template <typename Item, typename Test>
std::size_t partition_without_branches(std::span<Item> items, const Test& goes_first) {
  std::size_t count = 0;
  for (Item& item : items) {
    const Item moved = item;
    item = items[count];
    items[count] = moved;
    count += static_cast<std::size_t>(goes_first(moved));
  }
  return count;
}

// Quicksort, on only those parts of the items for which wanted(part) holds.
template <typename Item, typename Key, typename Wanted>
void sort_parts(std::span<Item> items, const Key& key, const Wanted& wanted, std::size_t depth) {
  if (items.size() < 2 || !wanted(items)) return;
  if (items.size() <= kShortRun || depth == 0) {
    std::ranges::sort(items, {}, key);
    return;
  }
  const double early = key(items[items.size() / 4]);
  const double late = key(items[items.size() * 3 / 4]);
  const double pivot =
      std::clamp(key(items[items.size() / 2]), std::min(early, late), std::max(early, late));
  std::size_t count =
      partition_without_branches(items, [&](const Item& x) { return key(x) < pivot; });
  if (count == 0) {  // the pivot is the least value, so its ties can be set aside
    count = partition_without_branches(items, [&](const Item& x) { return key(x) <= pivot; });
  } else {
    sort_parts(items.first(count), key, wanted, depth - 1);
  }
  sort_parts(items.subspan(count), key, wanted, depth - 1);
}

std::size_t depth_limit(std::size_t count) {
  return 3 * static_cast<std::size_t>(std::bit_width(count));
}

}  // namespace

void select_places(std::span<double> values, std::span<const std::size_t> places) {
  const auto holds_a_place = [&](std::span<double> part) {
    const auto first = static_cast<std::size_t>(part.data() - values.data());
    const auto place = std::ranges::lower_bound(places, first);
    return place != places.end() && *place < first + part.size();
  };
  sort_parts(values, std::identity(), holds_a_place, depth_limit(values.size()));
}

std::vector<RankedValue> sort_with_indices(std::span<const double> values) {
  std::vector<RankedValue> ranked(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) ranked[i] = {values[i], i};
  sort_parts(
      std::span(ranked), [](const RankedValue& item) { return item.value; },
      [](std::span<RankedValue>) { return true; }, depth_limit(values.size()));
  return ranked;
}

}  // namespace filbert
