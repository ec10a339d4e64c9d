#pragma once

#include <memory>

#include "base/async/loop.h"
#include "http/client/client.h"
#include "kube/auth/credentials.h"

namespace kh::kube {

/// A client that adds credentials to each request, unless it has an Authorization header of its own: such a request
/// gets nothing of ours, no client certificate either.
/// Requests wait together, within their time-outs, while the source is asked: at first, on expiry and after a 401.
/// A request that got a 401 is sent once more if the credentials have changed.
/// `authorityFile`, if the endpoint's CA certificate came from a file, is read again when a connection fails.
std::unique_ptr<HttpClient> makeAuthenticatedClient(Loop& loop, HttpClientFactory makeClient, Endpoint endpoint,
                                                    CredentialSource source, std::string authorityFile = {});

}  // namespace kh::kube
