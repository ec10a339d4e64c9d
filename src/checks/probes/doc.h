/// The parts of the `probes` check: its file, the values that are filled into it, and its URL schemes.
