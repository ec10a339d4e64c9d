#include "web/assets.h"

#include <algorithm>

#include "base/format/text.h"
#include "base/format/yaml.h"

namespace kh::web {
namespace {

// Trusted Types with no policy: no text can ever be turned into markup.
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const Asset* findAsset(std::string_view name) {
  const auto found = std::ranges::find(embeddedAssets(), name, &Asset::name);
  return found == embeddedAssets().end() ? nullptr : &*found;
}

std::string mediaTypeOf(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "application/yaml";
}

}  // namespace

http::Response serveAsset(const http::Request& request, std::string_view name) {
  const Asset* asset = findAsset(name);
  if (asset == nullptr) return http::textResponse(404, "there is no file " + quote(name));
  const std::string tag = '"' + shortHash(asset->text) + '"';
  return {.status = request.header("if-none-match") == tag ? 304 : 200,
          .contentType = mediaTypeOf(name),
          .body = std::make_shared<const std::string>(asset->text),
          .headers = {{"cache-control", "no-cache"}, {"content-security-policy", kPolicy}, {"etag", tag}}};
}

http::Response serveOpenApiAsJson() {
  static const http::Response response =
      http::jsonResponse(200, yaml::toJson(*yaml::parse(findAsset("openapi.yaml")->text).documents.at(0)));
  return response;
}

}  // namespace kh::web
