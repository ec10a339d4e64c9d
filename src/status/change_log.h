#pragma once

#include "run/engine/events.h"
#include "status/feed.h"

namespace kh::status {

/// Logs each change of a check's verdict, for as long as the handle is kept.
Handle logChanges(Feed& feed, const config::Settings& settings);
/// Writes an Event for each change of a check's verdict, for as long as the handle is kept.
Handle recordEvents(Feed& feed, const config::Settings& settings, run::Events& events);

}  // namespace kh::status
