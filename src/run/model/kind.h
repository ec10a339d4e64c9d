#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kube/object.h"

namespace kh::run {

enum class Kind : std::uint8_t { KhCheck, KhJob, HealthCheck };

/// What Kubernetes calls a kind.
struct KindNames {
  std::string_view apiVersion;
  std::string_view kind;
  std::string_view singular;
  kube::Resource resource;
};

constexpr KindNames namesOf(Kind kind) {
  if (kind == Kind::HealthCheck) {
    return {
        "kuberhealthy.github.io/v2", "HealthCheck", "healthcheck", {"/apis/kuberhealthy.github.io/v2", "healthchecks"}};
  }
  if (kind == Kind::KhJob)
    return {"comcast.github.io/v1", "KuberhealthyJob", "khjob", {"/apis/comcast.github.io/v1", "khjobs"}};
  return {"comcast.github.io/v1", "KuberhealthyCheck", "khcheck", {"/apis/comcast.github.io/v1", "khchecks"}};
}

/// Takes a kind's singular, as kubectl does.
constexpr std::optional<Kind> parseKind(std::string_view singular) {
  for (const Kind kind : {Kind::KhCheck, Kind::KhJob, Kind::HealthCheck}) {
    if (namesOf(kind).singular == singular) return kind;
  }
  return std::nullopt;
}

}  // namespace kh::run
