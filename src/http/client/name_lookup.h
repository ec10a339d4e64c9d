#pragma once

#include <string>
#include <vector>

namespace kh {

bool isIpAddress(const std::string& host);

/// The addresses that the system's resolver gives, in its order; none if it fails. It may block for a long time.
std::vector<std::string> lookUpName(const std::string& host);

}  // namespace kh
