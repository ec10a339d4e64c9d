# shellcheck shell=bash
# Says in an image which Debian packages it is made of, in the places where distroless images do and scanners look.
# Files come from below $sysroot, which is empty for this machine's own.

ask_dpkg() { dpkg-query --admindir "${sysroot:-}/var/lib/dpkg" "$@"; }

# owners FILE...: prints their packages, and warns of a file that has none.
owners() {
  local file paths=("${@#/usr}") found
  # dpkg knows a library by one of its two names, in /lib or in /usr/lib.
  found=$(ask_dpkg --search "${paths[@]}" "${paths[@]/#//usr}" 2>/dev/null | grep -v '^\(local \)\?diversion ') || true
  for file in "$@"; do
    [[ $found$'\n' == *"${file#/usr}"$'\n'* ]] || say "No Debian package has $file, so scanners will not see it"
  done
  sed -n 's/: .*//p' <<<"$found" | tr -s ', ' '\n' | sort -u
}

# record_files ROOT PACKAGE: its copyright file, and the checksums of those of its files that ROOT has.
record_files() {
  local name=${2%:*} info=$sysroot/var/lib/dpkg/info
  local copyright=/usr/share/doc/$name/copyright
  install -D -m 644 "$sysroot$copyright" "$1$copyright" || say "The image lacks the copyright file of $name"
  local checksums=$info/$2.md5sums
  [ -f "$checksums" ] || checksums=$info/$name.md5sums
  awk -v root="$1" '{ file = root "/" substr($0, 35) } (getline line <file) >= 0 { print; close(file) }' \
    "$checksums" >"$1/var/lib/dpkg/status.d/$name.md5sums"
}

# record_packages ROOT FILE...: records the packages that own these files, and the release that they are from.
record_packages() {
  local root=$1 package packages
  shift
  if ! has dpkg-query || [ ! -f "$sysroot/etc/debian_version" ]; then
    say "This is not Debian, so the image will not list its packages"
    return
  fi
  mkdir -p "$root/var/lib/dpkg/status.d"
  install -m 644 "$sysroot/etc/debian_version" "$root/etc"
  install -m 644 "$sysroot/usr/lib/os-release" "$root/usr/lib"
  ln -sf ../usr/lib/os-release "$root/etc"
  cp -a "$sysroot/usr/share/common-licenses" "$root/usr/share"
  mapfile -t packages < <(owners /etc/debian_version "$@")
  ask_dpkg --status "${packages[@]}" | awk -v RS= -v folder="$root/var/lib/dpkg/status.d" '{ print >(folder "/" $2) }'
  for package in "${packages[@]}"; do record_files "$root" "$package"; done
}
