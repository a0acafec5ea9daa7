# Turns the lab into a stock machine with a network, where alice may use sudo and nobody is enrolled.
set -euxo pipefail

cp /build/hosts /build/resolv.conf /etc
echo '127.0.0.1 lab' >>/etc/hosts
mkdir -p /build/archives/partial
echo 'Dir::Cache::archives "/build/archives"; DPkg::Options { "--force-unsafe-io"; };' >/etc/apt/apt.conf.d/lab
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
export DEBIAN_FRONTEND=noninteractive

rm /etc/hsurc
printf 'alice:100000:65536\nbob:165536:65536\n' | tee /etc/subuid >/etc/subgid
echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice

alice() {
	runuser --login alice --command "$*"
}

# The clone is of a commit of the working tree, so that a change can be checked before it is committed.
clone() {
	git init --quiet --bare --shared=all /srv/hakurei.git
	local git=(git --git-dir=/srv/hakurei.git --work-tree=/src -c user.name=lab -c user.email=lab@lab)
	"${git[@]}" add --all
	"${git[@]}" commit --quiet --message 'The working tree'
	chown -R alice /srv/hakurei.git
	alice git clone file:///srv/hakurei.git
}

# A real program runs under uid 10001, and cannot read alice's files.
check_main_job() {
	alice 'echo secret >secret && hakurei exec -a 1 git init --quiet /tmp/made-inside'
	[[ $(stat -c %u /tmp/hakurei.0/tmpdir/1/made-inside/.git/HEAD) == 10001 ]]
	[[ $(alice 'hakurei exec -a 1 cat /home/alice/secret 2>&1' || true) == *'Permission denied'* ]]
}

# Only the profile's text is checked: loading it needs a kernel with AppArmor, and would change the host.
check_apparmor() {
	if [[ -e /etc/apparmor.d/abi/4.0 ]]; then
		apparmor_parser --skip-kernel-load --skip-cache /etc/apparmor.d/hakurei-shim
		[[ -x $1 ]]
		grep -F "profile hakurei-shim \"$1\"" /etc/apparmor.d/hakurei-shim
	else
		[[ ! -L /etc/apparmor.d/hakurei-shim ]]
	fi
}
