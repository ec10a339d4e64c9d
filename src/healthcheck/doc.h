/// v3's HealthCheck. It runs by the khcheck loop, and keeps its claim and its result in its own status.
