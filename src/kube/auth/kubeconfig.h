#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/expected.h"
#include "http/url.h"
#include "kube/auth/exec_plugin.h"

namespace kh::kube {

struct KubeconfigFile {
  /// Relative paths in the text start at this file's folder.
  std::string path;
  std::string text;
};

/// PEM that is in the kubeconfig itself, or else in a file, or absent.
struct PemSource {
  std::string data;
  std::string path;

  [[nodiscard]] bool given() const { return !data.empty() || !path.empty(); }
};

struct KubeCluster {
  Url server;
  PemSource authority;
  std::string tlsServerName;
  bool skipTlsVerification = false;
  std::string proxyUrl;
};

struct KubeUser {
  /// The header's value, from a token or from a user name and password.
  std::string authorization;
  std::string tokenFile;
  PemSource certificate;
  PemSource key;
  std::optional<ExecPlugin> exec;
};

struct KubeContext {
  std::string name;
  std::string ns;
  KubeCluster cluster;
  KubeUser user;
};

/// The current context of the merged files, in which the first definition of anything wins. Opens no file.
Expected<KubeContext> parseKubeconfig(const std::vector<KubeconfigFile>& files);

}  // namespace kh::kube
