#include "checks/support/storage_classes.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kClasses{.root = "/apis/storage.k8s.io/v1", .plural = "storageclasses"};

bool isMarkedDefault(JsonView storageClass) {
  const JsonView annotations = storageClass["metadata"]["annotations"];
  return annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
         annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
}

}  // namespace

StorageClasses::StorageClasses(Context& context) {
  WallTime newest;
  const auto read = [&](JsonView each) {
    const kube::Meta meta = kube::readMeta(each);
    reclaimPolicies_[meta.key.name] = each["reclaimPolicy"].text();
    // Of several defaults Kubernetes takes the newest, and of those the first by name, which is the list's order.
    if (!isMarkedDefault(each) || meta.created <= newest) return;
    newest = meta.created;
    default_ = meta.key.name;
  };
  listed_ = context.cluster().forEach({.resource = kClasses}, read, true);
}

void StorageClasses::refuseIfRetaining(const std::string& name) const {
  const auto found = reclaimPolicies_.find(name.empty() ? default_ : name);
  if (found == reclaimPolicies_.end() || found->second != "Retain") return;
  throw Failure(
      "the storage class " + found->first +
      " has the reclaim policy Retain, so each run would leave a volume behind: check a copy that has Delete");
}

std::string StorageClasses::describeAbsence(const std::string& name) const {
  if (!name.empty() && (!listed_ || reclaimPolicies_.contains(name))) return {};
  return (name.empty() ? "the cluster has no default StorageClass" : "there is no StorageClass " + name) +
         ", and no existing volume fits; name a class in CHECK_STORAGE_PVC_STORAGE_CLASS_NAME";
}

}  // namespace kh::checks
