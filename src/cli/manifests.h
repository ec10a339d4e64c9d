#pragma once

#include "base/format/yaml.h"
#include "run/model/check.h"

namespace kh::cli {

/// `-` is standard input.
Expected<std::string> readManifestFile(const std::string& path);
/// Reads as kubectl does, with limits that leave room for 10,000 checks, in any form that kubectl prints.
yaml::Parsed parseManifests(const std::string& text);

bool isOurGroup(const yaml::Node& object);
/// Nothing for an object that is no check or job of ours.
std::optional<run::Kind> kindOf(const yaml::Node& object);
/// Reads a check as the operator would, with its default settings.
run::Check readSpec(JsonView object, run::Kind kind);

}  // namespace kh::cli
