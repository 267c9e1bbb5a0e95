# Makes the guest's initramfs for scripts/test-vm: a small Debian of this host's release, the kernel's modules,
# and warptrig as `meson install` leaves it. The first two are kept between runs.
# shellcheck disable=SC2154

PATH=$PATH:/usr/sbin
guest_packages=systemd,udev,dbus,kmod,driverctl,tuned,iproute2,procps
guest_modules=(vfio-pci vfio_iommu_type1 e1000e virtio_pci virtio_net)
dpdk_drivers=(bus_pci bus_vdev mempool_ring net_e1000 net_virtio net_memif net_af_packet)

pack() {
    bsdtar --create --format newc --uid 0 --gid 0 --file - --directory "$1" .
}

# From the mirror that this host uses. The guest has no network, and so no need of updates.
make_system() {
    local release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    apt_get update
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" | sed -n 1p)
    mmdebstrap --quiet --variant essential --include "$guest_packages" \
        --dpkgopt 'path-exclude=/usr/share/doc/*' --dpkgopt 'path-exclude=/usr/share/locale/*' \
        "$release" - "$mirror" |
        bsdtar --create --format newc --file "$kept/system.part" @-
    mv "$kept/system.part" "$kept/system.cpio"
}

# The package is only unpacked: installing it would change this host's boot menu.
make_kernel() {
    local folder=$work/kernel version module file
    mkdir -p "$folder" "$work/modules/usr" "$kept/$kernel"
    apt_get update
    (cd "$folder" && apt-get -qq -o APT::Sandbox::User=root download \
        "$(apt-cache depends "$kernel" | awk '/Depends: linux-image/ { print $2; exit }')")
    dpkg-deb --extract "$folder"/*.deb "$folder"
    [[ -d $folder/lib ]] || ln -s usr/lib "$folder/lib"
    version=$(ls "$folder/lib/modules")
    depmod --basedir "$folder" "$version"
    for module in "${guest_modules[@]}"; do
        modprobe --dirname "$folder" --set-version "$version" --show-depends "$module"
    done | awk '$1 == "insmod" { print $2 }' >"$work/files"
    printf '%s\n' "$folder/lib/modules/$version"/modules.{order,builtin,builtin.modinfo} >>"$work/files"
    while read -r file; do
        install -D -m 644 "$file" "$work/modules/usr${file#"$folder"}"
    done <"$work/files"
    depmod --basedir "$work/modules/usr" "$version"
    pack "$work/modules" >"$kept/$kernel/modules.cpio"
    cp "$folder/boot/vmlinuz-$version" "$kept/$kernel/vmlinuz"
}

# The libraries go to a folder of their own, so that the guest's stay as its packages have them.
install_warptrig() {
    local root=$1 drivers=() name folder driver
    meson install -C "$build" --destdir "$root" --no-rebuild --quiet
    folder=$(echo "$(pkg-config --variable libdir libdpdk)"/dpdk/pmds-*)
    mkdir -p "$root/opt/lib" "$root/etc/ld.so.conf.d" "$root$folder"
    for name in "${dpdk_drivers[@]}"; do
        driver=$(echo "$folder/librte_$name.so".??)
        drivers+=("$driver")
        ln -s "/opt/lib/${driver##*/}" "$root$folder/librte_$name.so"
    done
    cp "${drivers[@]}" "$root/opt/lib"
    ldd "$build/warptrig" "${drivers[@]}" | awk '$2 == "=>" && $1 !~ /^lib(c|m|resolv)\.so/ { print $3 }' | sort -u |
        xargs cp --target-directory "$root/opt/lib"
    echo /opt/lib >"$root/etc/ld.so.conf.d/zz-warptrig.conf"
}

make_image() {
    local root=$work/root mtu
    mkdir -p "$kept" "$root/etc/systemd/system"
    [[ -f $kept/system.cpio ]] || make_system
    [[ -f $kept/$kernel/vmlinuz ]] || make_kernel
    install_warptrig "$root"
    cp tests/vm/guest "$root/opt"
    cp tests/vm/guest.service "$root/etc/systemd/system"
    for mtu in 1500 9000; do
        "$build/warptrig" gen -o "$root/opt/$mtu.pcap" --mtu $mtu --events 1000 --rate 20MHz &>/dev/null
        "$build/warptrig" trigger "$root/opt/$mtu.pcap" --set mtu=$mtu --backend cpu --rings "$root/opt/$mtu.csv" &>/dev/null
    done
    { cat "$kept/system.cpio" "$kept/$kernel/modules.cpio" && pack "$root"; } >"$1"
}
