/// What is shown. `computeCheckStatus()` in check_state.h is the one function that says what state a check is in, and a
/// `Snapshot` holds that for them all. Pages and commands read snapshots, and a sink for changes subscribes to the
/// `Feed`.
