/// The sink for chat and pagers. The master's `Notifier` turns changes of state into notices, and stores those that are
/// not yet delivered beside the check's result. Each webhook's `Sender` posts them.
