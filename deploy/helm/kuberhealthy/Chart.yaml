apiVersion: v2
name: kuberhealthy
description: An operator for synthetic checks. It takes the place of Kuberhealthy v2's chart, and its values.
type: application
version: 0.1.0
kubeVersion: ">=1.21.0-0"
keywords: [kuberhealthy, monitoring, synthetic, prometheus, influxdb]
