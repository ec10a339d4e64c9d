#include "web/target.h"

#include <algorithm>

namespace kh::web {

std::string Target::parameter(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

Target parseTarget(std::string_view target) {
  // A client that believes it speaks to a proxy sends the whole URL.
  if (target.starts_with("http://") || target.starts_with("https://")) {
    target.remove_prefix(std::min(target.find('/', target.find("//") + 2), target.size()));
  }
  const std::size_t mark = std::min(target.find('?'), target.size());
  Target parsed{.path = "/" + join(splitList(target.substr(0, mark), '/'), "/")};
  for (std::string& pair : splitList(target.substr(std::min(mark + 1, target.size())), '&')) {
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = pair.find('=');
    parsed.query.emplace(percentDecode(pair.substr(0, equals)),
                         equals == std::string::npos ? "" : percentDecode(pair.substr(equals + 1)));
  }
  return parsed;
}

}  // namespace kh::web
