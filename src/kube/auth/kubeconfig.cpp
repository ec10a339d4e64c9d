#include "kube/auth/kubeconfig.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "base/format/yaml.h"

namespace kh::kube {
namespace {

using Kind = yaml::Node::Kind;

/// Ends the reading of a kubeconfig. It never leaves this file.
class Unusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A map in one file. Its accessors refuse a value of the wrong type, and say where that is.
class Section {
 public:
  Section(yaml::NodePtr node, std::string file, std::string title)
      : node_(std::move(node)), file_(std::move(file)), title_(std::move(title)) {
    if (node_->kind != Kind::Map && node_->kind != Kind::Null) refuse("expected a map of keys and values");
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw Unusable("kubeconfig " + quote(file_) + ": " + (title_.empty() ? "" : title_ + ": ") + reason);
  }

  [[nodiscard]] yaml::NodePtr at(const std::string& key) const { return {node_, &(*node_)[key]}; }

  [[nodiscard]] bool has(const std::string& key) const {
    const yaml::NodePtr value = at(key);
    return !value->text.empty() || !value->items.empty() || !value->entries.empty();
  }

  [[nodiscard]] std::string text(const std::string& key) const { return textOf(*at(key), key); }

  [[nodiscard]] bool flag(const std::string& key) const {
    const auto value = has(key) ? parseBoolean(text(key)) : false;
    if (!value) refuse(key + " must be true or false");
    return *value;
  }

  [[nodiscard]] std::string path(const std::string& key) const {
    return has(key) ? (std::filesystem::path(file_).parent_path() / text(key)).string() : "";
  }

  [[nodiscard]] PemSource pem(const std::string& key) const {
    const auto data = base64Decode(text(key + "-data"));
    if (!data) refuse(key + "-data is not base64");
    return {*data, path(key)};
  }

  [[nodiscard]] Section child(const std::string& key, std::string title) const {
    return {at(key), file_, std::move(title)};
  }
  [[nodiscard]] Section child(const std::string& key) const { return child(key, title_ + ": " + key); }

  [[nodiscard]] std::vector<std::string> texts(const std::string& key) const {
    std::vector<std::string> all;
    for (const yaml::NodePtr& item : items(key)) all.push_back(textOf(*item, "each of " + key));
    return all;
  }

  [[nodiscard]] std::vector<Section> children(const std::string& key) const {
    const std::string title = title_.empty() ? key : title_ + ": " + key;
    std::vector<Section> all;
    for (const yaml::NodePtr& item : items(key)) all.emplace_back(item, file_, title);
    return all;
  }

 private:
  [[nodiscard]] std::string textOf(const yaml::Node& value, const std::string& name) const {
    if (value.kind == Kind::List || value.kind == Kind::Map) refuse(name + " must be text");
    if (value.text.find('\0') != std::string::npos) refuse(name + " has a null character");
    // A stray character counts only in a value that is used, so that one context cannot spoil the others.
    if (const auto strays = yaml::findStrays({{node_, &value}}).inValues; !strays.empty()) refuse(strays.front().str());
    return value.text;
  }

  [[nodiscard]] const std::vector<yaml::NodePtr>& items(const std::string& key) const {
    const yaml::Node& value = (*node_)[key];
    if (value.kind != Kind::List && has(key)) refuse(key + " must be a list");
    return value.items;
  }

  yaml::NodePtr node_;
  std::string file_;
  std::string title_;
};

/// `kind` is cluster, context or user. `referrer` is blamed if there is none of that name.
Section findNamed(const std::vector<Section>& roots, const std::string& kind, const std::string& name,
                  const Section& referrer) {
  const std::string title = kind + ' ' + quote(name);
  for (const Section& root : roots) {
    for (const Section& entry : root.children(kind + 's')) {
      if (entry.text("name") == name) return entry.child(kind, title);
    }
  }
  referrer.refuse("there is no " + title + "; see `kubectl config get-" + kind + "s`");
}

KubeCluster readCluster(const Section& section) {
  KubeCluster cluster{.authority = section.pem("certificate-authority"),
                      .tlsServerName = section.text("tls-server-name"),
                      .skipTlsVerification = section.flag("insecure-skip-tls-verify"),
                      .proxyUrl = section.text("proxy-url")};
  if (cluster.skipTlsVerification && cluster.authority.given()) {
    section.refuse("it has both insecure-skip-tls-verify and a certificate authority; remove one");
  }
  std::string server = section.text("server");
  if (server.find("://") == std::string::npos) {
    server.insert(0, cluster.authority.given() || cluster.skipTlsVerification ? "https://" : "http://");
  }
  const auto url = parseUrl(server);
  if (!url) section.refuse("server must be a URL such as https://host:6443 (" + url.error() + ")");
  if (!url->user.empty()) section.refuse("server must not hold a user name; put credentials under users");
  cluster.server = *url;
  return cluster;
}

ExecPlugin readExec(const Section& exec, const Section& cluster) {
  ExecPlugin plugin{.command = {.program = exec.text("command"), .arguments = exec.texts("args")},
                    .apiVersion = exec.text("apiVersion"),
                    .installHint = exec.text("installHint"),
                    .provideClusterInfo = exec.flag("provideClusterInfo")};
  if (plugin.command.program.empty()) exec.refuse("command is missing");
  if (plugin.command.program.find('/') != std::string::npos) plugin.command.program = exec.path("command");
  if (plugin.apiVersion != "client.authentication.k8s.io/v1" &&
      plugin.apiVersion != "client.authentication.k8s.io/v1beta1") {
    exec.refuse("apiVersion must be client.authentication.k8s.io/v1 or v1beta1, not " + quote(plugin.apiVersion));
  }
  if (exec.text("interactiveMode") == "Always") {
    exec.refuse("interactiveMode Always is not supported, as the plugin gets no terminal; use IfAvailable or Never");
  }
  for (const Section& variable : exec.children("env")) {
    if (!variable.has("name")) variable.refuse("a variable has no name");
    if (variable.text("name").find('=') != std::string::npos) variable.refuse("a variable's name has \"=\"");
    plugin.command.variables[variable.text("name")] = variable.text("value");
  }
  for (const Section& extension : cluster.children("extensions")) {
    if (extension.text("name") == "client.authentication.k8s.io/exec") plugin.clusterConfig = extension.at("extension");
  }
  return plugin;
}

void refuseUnsupported(const Section& user) {
  if (user.has("auth-provider")) {
    user.refuse("auth-provider is not supported; use an exec plugin such as gke-gcloud-auth-plugin or kubelogin");
  }
  for (const std::string key : {"as", "as-uid", "as-groups", "as-user-extra"}) {
    if (user.has(key)) user.refuse("impersonation (" + key + ") is not supported; use that user's own credentials");
  }
}

std::string readAuthorization(const Section& user) {
  if (user.has("username") || user.has("password")) {
    if (user.has("token") || user.has("tokenFile")) user.refuse("it has both a token and a password; remove one");
    return "Basic " + base64Encode(user.text("username") + ':' + user.text("password"));
  }
  if (!user.has("token")) return "";
  const auto header = bearer(user.text("token"), "this user");
  if (!header) user.refuse(header.error());
  return *header;
}

KubeUser readUser(const Section& section, const Section& cluster) {
  refuseUnsupported(section);
  KubeUser user{.authorization = readAuthorization(section),
                .tokenFile = section.path("tokenFile"),
                .certificate = section.pem("client-certificate"),
                .key = section.pem("client-key")};
  if (user.certificate.given() != user.key.given()) section.refuse("client-certificate and client-key go together");
  // As with kubectl, any other credentials take the plugin's place.
  const bool hasOthers = !user.authorization.empty() || !user.tokenFile.empty() || user.certificate.given();
  if (section.has("exec") && !hasOthers) user.exec = readExec(section.child("exec"), cluster);
  return user;
}

KubeContext readCurrentContext(const std::vector<Section>& roots, const Section& chooser) {
  const std::string name = chooser.text("current-context");
  const Section context = findNamed(roots, "context", name, chooser);
  const Section cluster = findNamed(roots, "cluster", context.text("cluster"), context);
  KubeContext result{.name = name, .ns = context.text("namespace"), .cluster = readCluster(cluster)};
  if (context.has("user")) result.user = readUser(findNamed(roots, "user", context.text("user"), context), cluster);
  return result;
}

}  // namespace

Expected<KubeContext> parseKubeconfig(const std::vector<KubeconfigFile>& files) {
  try {
    std::vector<Section> roots;
    std::vector<std::string> paths;
    for (const KubeconfigFile& file : files) {
      paths.push_back(quote(file.path));
      const auto [documents, error] = yaml::parse(file.text);
      if (error) return Error{"kubeconfig " + paths.back() + " is not usable YAML: " + error->str()};
      if (const auto strays = yaml::findStrays(documents).inKeys; !strays.empty())
        return Error{"kubeconfig " + paths.back() + ": " + strays.front().str()};
      for (const yaml::NodePtr& document : documents) roots.emplace_back(document, file.path, "");
    }
    for (const Section& root : roots) {
      if (root.has("current-context")) return readCurrentContext(roots, root);
    }
    return Error{"kubeconfig " + join(paths, ", ") + ": no current-context; set one with `kubectl config use-context`"};
  } catch (const Unusable& failure) {
    return Error{failure.what()};
  }
}

}  // namespace kh::kube
