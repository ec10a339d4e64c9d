/// What built-in checks share: their variables and time limit, the network, the objects that they make, and the sending
/// of a report.
