#pragma once

#include <functional>

#include "kube/api.h"

namespace kh::kube {

/// Lists a selection page by page, handing over one object at a time. `done` gets the version that the list shows.
Handle list(Api& api, Selection selection, std::function<void(JsonView)> onItem,
            std::function<void(const Reply&, Version)> done);

}  // namespace kh::kube
