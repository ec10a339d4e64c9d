/// The KuberhealthyCheck: its spec, its annotations, and the khcheck loop, which says when its next run is due. khjobs
/// and HealthChecks read their specs and annotations with these too.
