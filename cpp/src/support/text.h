#pragma once

#include <sstream>
#include <string>

namespace filbert {

// Joins the parts of a message, with numbers to four digits.
template <typename... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(4);
  (stream << ... << parts);
  return stream.str();
}

// "a, b, c", cut short after the first few.
template <typename Items>
std::string listed(const Items& items, std::size_t most = 5) {
  std::string result;
  std::size_t count = 0;
  for (const auto& item : items) {
    if (count == most) return text(result, " and ", items.size() - most, " more");
    result += text(count++ == 0 ? "" : ", ", item);
  }
  return result;
}

}  // namespace filbert
