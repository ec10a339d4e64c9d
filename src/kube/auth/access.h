#pragma once

#include <memory>
#include <string>

#include "base/async/loop.h"
#include "base/expected.h"
#include "base/files.h"
#include "http/client/client.h"

namespace kh::kube {

/// Where to look for credentials: the flag, else in-cluster, else KUBECONFIG, the setting, and ~/.kube/config.
struct AccessOptions {
  std::string kubeconfigFlag;
  std::string kubeconfigSetting;
  Environment environment;
  std::string serviceAccountDirectory = "/var/run/secrets/kubernetes.io/serviceaccount";
};

struct Access {
  /// Adds credentials to each request. The client renews them when they expire, and once after a 401.
  std::unique_ptr<HttpClient> client;
  /// The server and the source of the credentials, for the log. Holds no secret.
  std::string description;
  /// The kubeconfig context's namespace, or the service account's. May be empty.
  std::string defaultNamespace;
  /// How long a credential plugin may wait for a person to log in; 0 where there is none.
  Duration loginTime{};
};

Expected<Access> findAccess(Loop& loop, const HttpClientFactory& makeClient, const AccessOptions& options);

}  // namespace kh::kube
