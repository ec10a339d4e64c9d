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
  /// How long they are used before the source is asked again.
  std::optional<Duration> maxAge;
};

using OnCredentials = std::function<void(const Expected<Credentials>&)>;
/// Answers on the loop, never before it returns. It is asked one question at a time.
using CredentialSource = std::function<Handle(OnCredentials)>;

/// The header's value. The error names `origin` and never the token.
Expected<std::string> bearer(std::string_view token, const std::string& origin);

/// The file's token, as the header's value.
Expected<std::string> bearerFromFile(const std::string& path);

/// For credentials that are kept in files, and rotated there: `read` is asked off the loop, once a minute. While it
/// fails the last ones stay. Fails if there are none to begin with.
Expected<CredentialSource> rereadCredentials(Loop& loop, std::function<Expected<Credentials>()> read);
/// Repeats the last answer for a while, growing to 30 s, if a costly source fails or is asked again and again.
CredentialSource throttled(Loop& loop, CredentialSource source);

}  // namespace kh::kube
