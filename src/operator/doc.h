/// Wires a replica together (operator.h) and runs it as a process (process.h). The control loop receives on the
/// election's channels, and starts or stops the master's work.
