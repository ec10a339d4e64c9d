#pragma once

#include <cstdint>
#include <functional>

#include "kube/api.h"

namespace kh::kube {

/// What is done when the server is unavailable for a page after the first. `Retried` is for a caller that cannot
/// begin again, because it keeps no objects.
enum class LaterPages : std::uint8_t { Fail, Retried };

/// Lists a selection page by page, handing over one object at a time. `done` gets the version that the list shows.
Handle list(Api& api, Selection selection, std::function<void(JsonView)> onItem,
            std::function<void(const Reply&, Version)> done, LaterPages laterPages = LaterPages::Fail);

/// Reads the resourceVersion that a list would show now. `done` gets 0 if the request fails.
Handle readCurrentVersion(Api& api, const Selection& selection, std::function<void(const Reply&, Version)> done);

}  // namespace kh::kube
