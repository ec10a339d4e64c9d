/// The KuberhealthyJob, which runs once: the khjob trigger, its phases, and the reaper of old jobs.
