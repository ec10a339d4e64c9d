#pragma once

#include <string_view>

/// The fields of Kubernetes 1.34. They serve only to recognise typos, so a newer field draws no warning.
namespace kh::cli::fields {

inline constexpr std::string_view kObject = "apiVersion,kind,metadata,spec,status";
inline constexpr std::string_view kMetadata =
    "name,generateName,namespace,labels,annotations,uid,resourceVersion,generation,creationTimestamp,finalizers,"
    "ownerReferences,managedFields";
inline constexpr std::string_view kPodSpec =
    "activeDeadlineSeconds,affinity,automountServiceAccountToken,containers,dnsConfig,dnsPolicy,enableServiceLinks,"
    "hostAliases,hostIPC,hostNetwork,hostPID,hostUsers,hostname,hostnameOverride,imagePullSecrets,initContainers,"
    "nodeName,nodeSelector,os,overhead,preemptionPolicy,priority,priorityClassName,readinessGates,resourceClaims,"
    "resources,restartPolicy,runtimeClassName,schedulerName,schedulingGates,securityContext,serviceAccount,"
    "serviceAccountName,setHostnameAsFQDN,shareProcessNamespace,subdomain,terminationGracePeriodSeconds,tolerations,"
    "topologySpreadConstraints,volumes";
inline constexpr std::string_view kContainer =
    "args,command,env,envFrom,image,imagePullPolicy,lifecycle,livenessProbe,name,ports,readinessProbe,resizePolicy,"
    "resources,restartPolicy,restartPolicyRules,securityContext,startupProbe,stdin,stdinOnce,terminationMessagePath,"
    "terminationMessagePolicy,tty,volumeDevices,volumeMounts,workingDir";
inline constexpr std::string_view kVariable = "name,value,valueFrom";

}  // namespace kh::cli::fields
