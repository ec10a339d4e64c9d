#include "run/model/check.h"

namespace kh::run {

JsonObject Check::reference() const {
  return JsonObject()
      .text("apiVersion", namesOf(kind).apiVersion)
      .text("kind", namesOf(kind).kind)
      .text("name", meta.key.name)
      .text("uid", meta.uid);
}

std::string Check::label() const {
  if (kind == Kind::HealthCheck) return "healthcheck " + meta.key.str();
  return (kind == Kind::KhJob ? "job " : "check ") + meta.key.str();
}

}  // namespace kh::run
