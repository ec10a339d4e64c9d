#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/async/loop.h"
#include "base/files.h"
#include "config/settings.h"
#include "http/client/client.h"
#include "http/url.h"

namespace kh {

/// Keeps the address of the Service that the reporting URL names, so that checker pods can report while DNS is down.
/// DNS has the last word. While it gives none, the last address stays for as long as something answers there.
class ServiceAddress : public Immovable {
 public:
  using Addresses = std::vector<std::string>;
  struct Parts {
    Loop& loop;
    const config::Settings& settings;
    /// The environment has the Service's address as the kubelet knew it when this pod started.
    Environment environment;
    /// Resolves a host name, and may block.
    std::function<Addresses(const std::string& host)> lookUp;
    HttpClientFactory makeClient;
  };

  /// `changed` gets no addresses when there is none to trust. It is never called if the URL names no Service.
  ServiceAddress(Parts parts, std::function<void(const std::string& host, const Addresses&)> changed);

 private:
  void refresh();
  void probe();
  void publish(const Addresses& addresses);

  Parts parts_;
  std::function<void(const std::string&, const Addresses&)> changed_;
  Url server_;
  std::string alias_;
  Addresses lastKnown_;
  Addresses published_;
  int failedProbes_ = 0;
  std::unique_ptr<HttpClient> client_;
  Handle step_;
};

}  // namespace kh
