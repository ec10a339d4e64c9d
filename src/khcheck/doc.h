/// The KuberhealthyCheck: its spec, its annotations, and the khcheck loop, which says when its next run is due. khjobs
/// and HealthChecks read their specs and annotations with these too. For `depends-on`, `DependencyGraph` knows which
/// checks depend on which, `findBlame()` says whether one explains another's failure, and `DependencyRuns` asks for the
/// runs that show it.
