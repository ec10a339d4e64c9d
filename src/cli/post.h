#pragma once

#include "checks/support/reporting.h"
#include "http/client/blocking.h"
#include "http/client/rest_client.h"

namespace kh::cli {

/// How this program sends a report.
inline checks::Post postOn(BlockingSteps& steps) {
  return [&steps](const Link& link, const HttpRequest& request) {
    // The request's own time-out comes first, and says more.
    steps.limit(request.timeout + 1s);
    return awaitResponse(steps, "reporting to " + link.shown, *makeRestClient(steps.loop(), {.url = link.origin}),
                         request);
  };
}

}  // namespace kh::cli
