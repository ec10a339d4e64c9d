/// What the checks that meet servers of every age and make are built on. libcurl brings 25 libraries, so only the
/// program `kuberhealthy-probe` is linked with this folder. That program has no Loop and no Kubernetes client.
