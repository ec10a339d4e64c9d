#pragma once

#include <string>

#include "base/async/loop.h"
#include "base/expected.h"
#include "http/server/transport.h"

namespace kh::http {

/// Serves TLS with the certificate in these files, and takes up a new one within seconds of their changing.
/// While they are unusable, as between the writes of a rotation, the last good certificate stays.
Expected<TransportFactory> makeServerTls(Loop& loop, const std::string& certificateFile, const std::string& keyFile);

}  // namespace kh::http
