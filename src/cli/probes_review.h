#pragma once

#include "cli/manifest_review.h"

namespace kh::cli {

/// Whether a document that is no manifest is meant as probes, and not as settings.
bool isProbes(const yaml::Node& document);
/// Whether a ConfigMap's file is meant as probes.
bool holdsProbes(const yaml::Entry& file);
std::vector<Finding> reviewProbes(const std::string& text);
/// Reviews probes that a manifest holds as text. The findings have the manifest's line numbers.
std::vector<Finding> reviewEmbeddedProbes(const yaml::Node& text);

}  // namespace kh::cli
