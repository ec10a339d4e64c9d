/// The data of a run, and pure functions on it: a `Check` of any kind, its stored `State` with the `Claim` and the
/// `Result`, and its `Pod`. Kinds differ in their `CheckSource` and their `StateStore`.
