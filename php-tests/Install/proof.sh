# shellcheck shell=bash
# Shared by the proofs: a scratch directory, assertions, and a minimal Debian.

proofs=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(realpath "$proofs/../..")
# /tmp may be small, or mounted nodev or noexec.
scratch=$(mktemp -d -p /var/tmp nextpdf-proof.XXXXXX)
trap 'rm -rf --one-file-system "$scratch"' EXIT
debian=$scratch/debian
clone=/root/nextpdf_webhook

step() {
    echo "==> $*"
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    "$@" &>"$scratch/output" || fail "$*"$'\n'"$(tail -n 40 "$scratch/output")"
}

# Usage: refuses MESSAGE COMMAND...
refuses() {
    if "${@:2}" &>"$scratch/output"; then fail "this should have been refused: ${*:2}"; fi
    grep -F "$1" "$scratch/output" || fail "expected \"$1\" but got:"$'\n'"$(tail "$scratch/output")"
}

in_debian() {
    "$proofs/enter-root" "$debian" "$@"
}

install_in_debian() {
    quietly in_debian apt-get install --yes --no-install-recommends "$@"
}

host_release() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# shellcheck disable=SC2016 # apt expands the $(FIELD)s.
host_mirror() {
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $(host_release)" | sed -n 1p | grep . ||
        fail "this proof needs a Debian host on which apt-get update has run"
}

# Bootstraps a Debian release in $debian, with the host's mirror and certificate authorities.
bootstrap() {
    local mirror
    mirror=$(host_mirror)
    step "Bootstrapping Debian $1"
    quietly debootstrap --variant=minbase "$1" "$debian" "$mirror"
    echo '127.0.0.1 localhost' >"$debian/etc/hosts"
    # Keeps packages from starting their services.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$debian/usr/sbin/policy-rc.d"
    if [[ -d /usr/local/share/ca-certificates ]]; then
        cp -rL /usr/local/share/ca-certificates "$debian/usr/local/share"
    fi
}

# Bootstraps the host's own release, with its updates.
# shellcheck disable=SC2016 # apt expands the $(FIELD)s.
bootstrap_debian() {
    bootstrap "$(host_release)"
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' |
        sort -u >"$debian/etc/apt/sources.list"
    quietly in_debian apt-get update
    install_in_debian ca-certificates
}

# Usage: add_rust_and_clone RUST_SYSROOT CARGO_HOME
# Puts the last commit in $clone.
add_rust_and_clone() {
    step "Adding Rust"
    cp -a "$1"/{bin,lib} "$debian/usr/local"
    if [[ -f $2/config.toml ]]; then
        install -D -m 600 "$2/config.toml" "$debian/root/.cargo/config.toml"
    fi
    in_debian cargo --version

    step "Cloning"
    git clone --quiet --bare --no-local "$checkout" "$debian/srv/nextpdf_webhook.git"
    in_debian git clone --quiet file:///srv/nextpdf_webhook.git "$clone"
}
