#include "kube/auth/credentials.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/files.h"
#include "base/format/text.h"
#include "base/log.h"

namespace kh::kube {
namespace {

constexpr std::size_t kLargestTokenBytes = std::size_t{1} << 20U;
/// The kubelet replaces a token at least two minutes before it expires.
constexpr Duration kFileMaxAge = 1min;
constexpr Duration kShortestRest = 1s;
constexpr Duration kLongestRest = 30s;

struct Throttle {
  std::optional<Expected<Credentials>> answer;
  MonoTime answeredAt;
  Duration rest{};

  void record(const Expected<Credentials>& latest, MonoTime askedAt, MonoTime now) {
    const bool askedAgainSoon = answer && askedAt - answeredAt < 2 * kLongestRest;
    if (!askedAgainSoon || (latest && !*answer)) rest = 0s;
    if (askedAgainSoon || !latest) rest = std::clamp(2 * rest, kShortestRest, kLongestRest);
    answer = latest;
    answeredAt = now;
  }
};

}  // namespace

Expected<std::string> bearer(std::string_view token, const std::string& origin) {
  token = trim(token);
  if (token.empty()) return Error{"the token from " + origin + " is empty"};
  if (!std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; })) {
    return Error{"the token from " + origin + " must be one line of ASCII text"};
  }
  return "Bearer " + std::string(token);
}

Expected<std::string> bearerFromFile(const std::string& path) {
  const auto text = readFile(path, kLargestTokenBytes);
  if (!text) return Error{"token file: " + text.error()};
  return bearer(*text, quote(path));
}

Expected<CredentialSource> rereadCredentials(Loop& loop, std::function<Expected<Credentials>()> read) {
  struct Latest {
    Credentials credentials;
    bool failing = false;
  };
  const Expected<Credentials> first = read();
  if (!first) return Error{first.error()};
  return CredentialSource(
      [&loop, read = std::move(read), latest = std::make_shared<Latest>(Latest{*first})](OnCredentials done) {
        return inBackground(loop, read, [latest, done = std::move(done)](const Expected<Credentials>& fresh) {
          if (fresh) latest->credentials = *fresh;
          if (!fresh && !latest->failing) log::warning(fresh.error() + "; the last credentials stay in use");
          latest->failing = !fresh;
          latest->credentials.maxAge = kFileMaxAge;
          done(latest->credentials);
        });
      });
}

CredentialSource throttled(Loop& loop, CredentialSource source) {
  return [&loop, source = std::move(source), throttle = std::make_shared<Throttle>()](OnCredentials done) {
    const MonoTime askedAt = loop.mono();
    if (throttle->answer && askedAt < throttle->answeredAt + throttle->rest) {
      return loop.after(0s, [answer = *throttle->answer, done = std::move(done)] { done(answer); });
    }
    return source([&loop, throttle, askedAt, done = std::move(done)](const Expected<Credentials>& answer) {
      throttle->record(answer, askedAt, loop.mono());
      done(answer);
    });
  };
}

}  // namespace kh::kube
