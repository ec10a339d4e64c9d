#pragma once

#include "base/format/yaml.h"
#include "run/model/check.h"

namespace kh::cli {

/// `-` is standard input.
Expected<std::string> readManifestFile(const std::string& path);
/// With limits that leave room for 10,000 checks, in any form that kubectl prints.
Expected<std::vector<yaml::NodePtr>> parseManifests(const std::string& text);

bool isOurGroup(const yaml::Node& object);
/// Nothing for an object that is no check or job of ours.
std::optional<run::Kind> kindOf(const yaml::Node& object);
/// As the operator would read it, with its default settings.
run::Check readSpec(JsonView object, run::Kind kind);

}  // namespace kh::cli
