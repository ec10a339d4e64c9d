#pragma once

namespace kh {

/// Gives back the read-only pages that were mapped only to link and initialise the libraries, which are megabytes.
/// Any that are needed again come back from the page cache.
void releaseStartUpPages();

}  // namespace kh
