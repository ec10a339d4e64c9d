/// One run of a khcheck, a khjob or a HealthCheck, from its claim to its result. `model/` has the data, `pods/` the
/// checker pods, `reports/` takes their reports, and `engine/` carries a run through. When a run begins is for
/// khcheck/loop.h and khjob/trigger.h to say.
