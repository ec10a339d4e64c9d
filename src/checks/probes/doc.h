/// The parts of the `probes` check: its file, the values that are filled into it, and one target's probe.
