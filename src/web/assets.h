#pragma once

#include <span>
#include <string_view>

#include "http/server/handler.h"

/// The files of web/assets, which the build puts into the binary.
namespace kh::web {

struct Asset {
  std::string_view name;
  std::string_view text;
};

/// Defined in a file that cmake/Assets.cmake writes.
std::span<const Asset> embeddedAssets();

/// 404 if there is no such file, and 304 if the request shows that the browser has it.
http::Response serveAsset(const http::Request& request, std::string_view name);
http::Response serveOpenApiAsJson();

}  // namespace kh::web
