#pragma once

#include <type_traits>

namespace kh {

/// Orders a set by a key that its members already hold, so that no copy of the key is kept. Look-ups take the key.
template <typename Member, auto keyOf>
struct OrderedBy {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard library's name
  using Key = std::remove_cvref_t<std::invoke_result_t<decltype(keyOf), const Member&>>;

  bool operator()(const Member& one, const Member& other) const { return keyOf(one) < keyOf(other); }
  bool operator()(const Member& member, const Key& key) const { return keyOf(member) < key; }
  bool operator()(const Key& key, const Member& member) const { return key < keyOf(member); }
};

}  // namespace kh
