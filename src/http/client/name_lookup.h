#pragma once

#include <string>
#include <vector>

namespace kh {

bool isIpAddress(const std::string& host);

/// The addresses that the system's resolver gives, in its order; none if it fails. The call may block.
std::vector<std::string> lookUpName(const std::string& host);

}  // namespace kh
