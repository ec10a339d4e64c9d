/// The built-in checks, which run in checker pods as `kuberhealthy check NAME`. Each is one file, and a row in
/// catalog.h.
