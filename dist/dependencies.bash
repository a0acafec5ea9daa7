# What dist/quickstart and dist/build-deb share. debian/control is the one list of dependencies.

checkout=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "this needs sudo, or to be run by root"
		sudo -- "$@"
	fi
}

apt_get() {
	command -v apt-get >/dev/null || die "this needs Debian or Ubuntu; docs/packaging.md has the steps for others"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes --no-install-recommends --no-remove \
		-o DPkg::Lock::Timeout=300 "$@"
}

# One broken third-party source fails the update, though the lists that matter were fetched.
apt_update() {
	apt_get update || echo "${0##*/}: going on with the package lists that there are" >&2
}

# A field of debian/control, as `apt-get satisfy` takes it.
control_field() {
	awk -v name="$1:" '/^[^ ]/ { inside = $1 == name; $1 = "" } inside' "$checkout/dist/debian/control" |
		grep -v debhelper | tr -d '\n'
}
