#pragma once

#include <algorithm>
#include <string_view>

namespace kh::config {

/// An RFC 1123 subdomain, as Kubernetes demands of most names.
inline bool isObjectName(std::string_view name) {
  constexpr std::size_t kLongest = 253;
  if (name.empty() || name.size() > kLongest) return false;
  const auto isAlphanumeric = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  const auto contains = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return isAlphanumeric(name.front()) && isAlphanumeric(name.back()) && !contains("..") && !contains(".-") &&
         !contains("-.") &&
         std::ranges::all_of(name, [&](char c) { return isAlphanumeric(c) || c == '-' || c == '.'; });
}

/// An RFC 1123 label.
inline bool isNamespaceName(std::string_view name) {
  constexpr std::size_t kLongest = 63;
  return name.size() <= kLongest && name.find('.') == std::string_view::npos && isObjectName(name);
}

/// The text up to the first character that no key has. After a mistyped colon, the rest is a value and may be secret.
inline std::string_view leadingKey(std::string_view text) {
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-/"));
}

}  // namespace kh::config
