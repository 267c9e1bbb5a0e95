# What the scripts share: installing Debian or Ubuntu packages, and building. Source it from the project's root.

# Without dpkg-dev, Meson installs the library in lib64, where Debian does not look.
build_packages=(gcc g++ dpkg-dev meson ninja-build pkg-config libdpdk-dev libpcap-dev zlib1g-dev libinih-dev
    libarchive-dev libjansson-dev libhwloc-dev libmicrohttpd-dev libsystemd-dev libcmocka-dev)
test_packages=(iproute2 tshark wireshark-common tcpreplay zstd lz4 xz-utils bzip2 python3-numpy python3-pytest)

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >&2
}

install_missing() {
    local missing=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}" >&2
    apt_get update
    apt_get install -y --no-install-recommends "${missing[@]}"
}

# configure DIR [OPTION...]: once for each DIR. Meson speaks only if it fails.
configure() {
    local log
    [[ -f $1/build.ninja ]] || log=$(meson setup "$@" 2>&1) || { echo "$log" >&2; return 1; }
}

# compile DIR [TARGET...]
compile() {
    [[ -f $1/warptrig ]] || echo "Building in $1/, which takes a few minutes" >&2
    ninja --quiet -C "$@" >&2
}
