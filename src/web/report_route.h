#pragma once

#include "run/reports.h"
#include "web/exchange.h"

namespace kh::web {

/// `/externalCheckStatus`
void serveReport(run::Reports& reports, const Request& request, Respond respond);

}  // namespace kh::web
