/// The parts of the `node-network` check: the agent that runs on each node, and the reasoning from what the agents saw
/// to who is at fault.
