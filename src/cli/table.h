#pragma once

#include <algorithm>
#include <vector>

#include "base/files.h"
#include "base/format/text.h"

namespace kh::cli {

using Line = std::vector<std::string>;

/// Every line has as many columns as the first.
inline void printAligned(const std::vector<Line>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths.at(column) = std::max(widths.at(column), line.at(column).size());
  }
  for (const Line& line : lines) {
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      text.append(line.at(column)).append(widths.at(column) + 2 - line.at(column).size(), ' ');
    }
    printLine(stdout, printable(trim(text)));
  }
}

}  // namespace kh::cli
