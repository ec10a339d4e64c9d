/// Chooses the master. Each pod watches the `app=kuberhealthy` pods (replicas.h), sorts the Running pod names, and
/// becomes master when its own POD_NAME has been first for the settling period since `lastMasterChangeTime`
/// (alphabetical.h). A Lease and --forceMaster are the other ways. Each says so on the two channels of election.h,
/// which operator/control_loop.h receives on.
