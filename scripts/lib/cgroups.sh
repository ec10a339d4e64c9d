# shellcheck shell=bash
# Gives a cluster cgroups of its own, on v1 and on v2, so that its pods can be told from others' and removed.

has_cgroup_v2() { [ -e /sys/fs/cgroup/cgroup.controllers ]; }

# Prints "CONTROLLERS PATH" for each v1 hierarchy that has controllers.
own_v1_cgroups() { sed -n 's/^[0-9]*:\([a-z_,]\+\):/\1 /p' /proc/self/cgroup; }

# enter_cgroup DIRECTORY: makes it and moves this process there. The file "cgroups" records it for remove_cgroups.
enter_cgroup() {
  local setting
  mkdir "$1"
  echo "$1" >>cgroups
  if ! has_cgroup_v2; then
    for setting in cpuset.cpus cpuset.mems; do
      [ ! -e "$1/$setting" ] || cat "$1/../$setting" >"$1/$setting"
    done
  fi
  echo $$ >"$1/cgroup.procs"
}

delegate_v2_controllers() {
  local controller
  for controller in cpu cpuset memory pids; do
    echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control ||
      die "cannot enable the $controller controller in /sys/fs/cgroup, and the kubelet needs it"
  done
}

# enter_cgroups NAME: call it before making the cgroup namespace, whose top these become.
enter_cgroups() {
  local controllers path top
  if has_cgroup_v2; then
    # A v2 cgroup that holds processes, as the caller's does, cannot pass controllers on. So start from the top.
    delegate_v2_controllers
    enter_cgroup "/sys/fs/cgroup/$1"
    return
  fi
  while read -r controllers path; do
    top=$(findmnt --first-only --noheadings --types cgroup --options "$controllers" --output TARGET) || continue
    [ -d "$top$path" ] || path= # a container sees its own cgroup as the top
    enter_cgroup "$top${path%/}/$1"
  done <<<"$(own_v1_cgroups)"
}

# Inside the cgroup and mount namespaces: shows only the cluster's own cgroups at /sys/fs/cgroup.
mount_own_cgroups() {
  local controllers controller path
  if has_cgroup_v2; then
    umount --recursive /sys/fs/cgroup
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    # Our top must hold no process either, before it can pass controllers on.
    mkdir /sys/fs/cgroup/node
    echo $$ >/sys/fs/cgroup/node/cgroup.procs
    delegate_v2_controllers
    return
  fi
  umount --recursive /sys/fs/cgroup
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r controllers path; do
    [ "$path" = / ] || continue
    mkdir "/sys/fs/cgroup/$controllers"
    mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$controllers"
    for controller in ${controllers//,/ }; do
      [ -e "/sys/fs/cgroup/$controller" ] || ln -s "$controllers" "/sys/fs/cgroup/$controller"
    done
  done <<<"$(own_v1_cgroups)"
}

# remove_cgroups RECORD: fails while a process is left in one.
remove_cgroups() {
  local directory
  [ -e "$1" ] || return 0
  while read -r directory; do
    [ ! -d "$directory" ] || find "$directory" -depth -type d -delete || return
  done <"$1"
}
