# shellcheck shell=sh
# Debian and Ubuntu packages, for the other scripts.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the packages that are missing. One whose name ends in ? is left out if this
# release does not have it.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. Carrying on, in the hope that you have: $*"
        return
    fi
    missing=
    for package; do
        dpkg-query -W -f '${Status}\n' "${package%\?}" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing with apt-get:$(echo "$missing" | tr -d '?')"
    as_root apt-get update -qq
    wanted=
    for package in $missing; do
        name=${package%\?}
        if [ "$name" = "$package" ] || apt-cache show "$name" 2>/dev/null | grep -q '^Filename'; then
            wanted="$wanted $name"
        else
            echo "This release has no $name."
        fi
    done
    # shellcheck disable=SC2086 # a list of names
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $wanted
}
