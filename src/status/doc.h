/// What is shown. `computeCheckStatus()` in check_state.h is the one function that says what state a check is in, and a
/// `Snapshot` holds that for them all. Pages, sinks and commands read from here. A new sink is a folder beside influx/.
