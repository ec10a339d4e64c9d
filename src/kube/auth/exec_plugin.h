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

/// Reads a plugin's output. No error repeats any of it.
Expected<Credentials> parseExecCredential(std::string_view output, std::string_view apiVersion);

/// Runs the plugin each time that it is asked.
CredentialSource execCredentials(Loop& loop, ExecPlugin plugin, const Endpoint& cluster);

}  // namespace kh::kube
