/// Reading and writing text: encodings, times, Go's durations, cron, JSON and YAML. `JsonView` is the way to read JSON,
/// and `JsonObject` the way to write it.
