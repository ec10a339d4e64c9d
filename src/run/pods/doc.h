/// Checker pods: the manifest of a new one, what is read from its status, the cache of them all, and the pod reaper.
