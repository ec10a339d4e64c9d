#pragma once

#include <random>

#include "support/builders.h"

namespace kh::testing {

inline std::string awkwardText(std::uint64_t seed, std::size_t mostPieces = 24) {
  static const Texts kPieces = {"a",  "n", " ", ",", "=",  "\\",   "\\",       "\"",           "'",   "\n", "\r",
                                "\t", "|", "}", "é", "😀", "\xff", "\xe2\x82", "\xed\xa0\x80", {'\0'}};
  std::mt19937_64 random(seed);
  std::string text = "x";
  for (std::size_t left = random() % mostPieces; left > 0; --left) text += kPieces[random() % kPieces.size()];
  return text;
}

}  // namespace kh::testing
