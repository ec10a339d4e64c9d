"""Drives the operator's binary from the outside, on a real etcd and kube-apiserver. Needs no root.

A ControlPlane is slow to start, so it is shared. A Lab is one test's part of it: namespaces, an identity, operator
replicas, and a scripted node that plays the checker pods. Only `harness.fixtures` needs pytest.

    KH_BINARY    the operator (build/kuberhealthy)
    KH_TOOLS     its bin/ is searched before PATH (~/.cache/kuberhealthy/tools)
    KH_PATIENCE  stretches every wait, for slow builds (1)
    CI=true      a missing tool fails the tests that need it, which are otherwise skipped
"""
