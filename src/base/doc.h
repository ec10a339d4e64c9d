/// What any program needs, and nothing of Kubernetes or HTTP: the log, files, and errors as values. `async/` has the
/// loop, and `format/` text, time, JSON and YAML.
