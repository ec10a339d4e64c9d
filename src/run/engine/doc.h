/// What the khcheck loops and the khjob triggers share. A pure function goes from `Facts` to one `Action` (decision.h,
/// open_run.h), `Runner` carries that out, and `StartGate` paces the starts.
