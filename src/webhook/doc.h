/// The sink for chat and pagers. Each check has a `Ledger` of its confirmed incidents and of what each webhook has been
/// sent. The `Notifier` keeps the ledgers up to date and stored, and each webhook's `Sender` posts what it still lacks.
