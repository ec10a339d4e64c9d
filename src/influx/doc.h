/// The sink for InfluxDB. A `Feed` gives the master's `Forwarder` each new result, which it sends on in batches. A sink
/// that sends is made in operator/operator.h, and fed from operator/master_work.h.
