/// One thread, the `Loop`, owns all state. Work under way on it is owned by a `Handle`, and dropping that cancels it.
/// Beside those are the small tools of code on the loop: channels, signals, back-off, a work queue and counts.
