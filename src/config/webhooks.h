#pragma once

#include "base/format/yaml.h"
#include "config/settings_file.h"

namespace kh::config {

/// Reads the value of `webhooks`. A mistake in a filter leaves that filter out, so that it silences nothing.
void readWebhooks(const yaml::Node& list, SettingsFile& file);
/// Takes URLs from their variables, and empties each that is unusable.
void completeWebhooks(SettingsFile& file, const Inputs& inputs);

}  // namespace kh::config
