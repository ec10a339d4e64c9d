#include "checks/support/tolerations.h"

#include <algorithm>

namespace kh::checks {

bool Toleration::covers(JsonView taint) const {
  return key == taint["key"].text() && (!value || *value == taint["value"].text()) &&
         (effect.empty() || effect == taint["effect"].text());
}

std::vector<Toleration> readTolerations(const Variables& variables, const std::string& name) {
  const std::vector<std::string> effects = {"", "NoSchedule", "PreferNoSchedule", "NoExecute"};
  std::vector<Toleration> tolerations;
  for (const std::string& text : splitList(variables.text(name, ""))) {
    const std::size_t colon = std::min(text.find(':'), text.size());
    const std::size_t equals = std::min(text.find('='), colon);
    Toleration toleration{.key = text.substr(0, equals), .effect = text.substr(std::min(colon + 1, text.size()))};
    if (equals < colon) toleration.value = text.substr(equals + 1, colon - equals - 1);
    if (toleration.key.empty() || std::ranges::count(effects, toleration.effect) == 0) {
      variables.refuse(name,
                       "a list of key, key=value or key=value:effect, where the effect is NoSchedule, PreferNoSchedule "
                       "or NoExecute");
    }
    tolerations.push_back(std::move(toleration));
  }
  return tolerations;
}

std::vector<JsonObject> renderTolerations(const std::vector<Toleration>& tolerations) {
  std::vector<JsonObject> rendered;
  rendered.reserve(tolerations.size());
  for (const Toleration& toleration : tolerations) {
    rendered.push_back(JsonObject()
                           .text("key", toleration.key)
                           .text("operator", toleration.value ? "Equal" : "Exists")
                           .text("value", toleration.value.value_or(""))
                           .text("effect", toleration.effect));
  }
  return rendered;
}

}  // namespace kh::checks
