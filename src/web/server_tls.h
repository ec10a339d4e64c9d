#pragma once

#include <memory>
#include <string>

#include "base/expected.h"
#include "base/loop.h"
#include "web/transport.h"

namespace kh::web {

/// Serves TLS with the certificate in these files, and takes up a new one within seconds of their changing.
/// While they are unusable, as between the writes of a rotation, the last good certificate stays.
Expected<TransportFactory> makeServerTls(Loop& loop, const std::string& certificateFile, const std::string& keyFile);

}  // namespace kh::web
