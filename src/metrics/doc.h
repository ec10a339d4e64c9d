/// The sink for Prometheus: a snapshot, and a replica's own numbers, as `/metrics`.
