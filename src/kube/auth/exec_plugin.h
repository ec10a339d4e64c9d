#pragma once

#include <string>
#include <string_view>

#include "base/format/yaml.h"
#include "http/client/client.h"
#include "kube/auth/credentials.h"
#include "kube/auth/subprocess.h"

namespace kh::kube {

/// A kubeconfig user's `exec`: a program that prints an ExecCredential.
struct ExecPlugin {
  Command command;
  std::string apiVersion;
  std::string installHint;
  bool provideClusterInfo = false;
  /// The cluster's extension for plugins. May be null.
  yaml::NodePtr clusterConfig;
};

/// Reads a plugin's output. No error quotes the output, which holds secrets.
Expected<Credentials> parseExecCredential(std::string_view output, std::string_view apiVersion);

/// A source that runs the plugin each time that credentials are asked for.
CredentialSource execCredentials(Loop& loop, ExecPlugin plugin, const Endpoint& cluster);

}  // namespace kh::kube
