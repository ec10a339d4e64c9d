#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/async/loop.h"
#include "base/expected.h"

namespace kh::kube {

struct Credentials {
  /// The whole value of the Authorization header, or empty.
  std::string authorization;
  std::string certificatePem;
  std::string keyPem;
  std::optional<WallTime> expiresAt;
  /// How long these credentials are used before the source is asked again.
  std::optional<Duration> maxAge;
};

using OnCredentials = std::function<void(const Expected<Credentials>&)>;
/// Obtains credentials, one call at a time. The answer comes on the loop, and never before the call returns.
using CredentialSource = std::function<Handle(OnCredentials)>;

/// The Authorization header's value for a token. The error names `origin` and never the token.
Expected<std::string> bearer(std::string_view token, const std::string& origin);

/// Reads a token from a file, as the Authorization header's value.
Expected<std::string> bearerFromFile(const std::string& path);

/// For credentials that are kept in files, and rotated there: `read` is asked off the loop, once a minute. While that
/// fails, the last credentials stay in use. The source fails only if it has never read any.
Expected<CredentialSource> rereadCredentials(Loop& loop, std::function<Expected<Credentials>()> read);
/// Repeats the last answer for a while, growing to 30 s, if a costly source fails or is asked again and again.
CredentialSource throttled(Loop& loop, CredentialSource source);

}  // namespace kh::kube
