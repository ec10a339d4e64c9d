/// The JSON pages, each drawn from a snapshot, and the cache that lets many readers share one drawing.
