# Turns the lab into a stock machine with a network, where alice may use sudo and nobody is enrolled.
# shellcheck source=testsuite/packaging/checks/apt.bash
source "$(dirname "$0")/apt.bash"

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

# In an empty network namespace, where an allowed host has no server: that is 502, and a refusal 403.
through_proxy() {
	unshare --net runuser --login alice --command "hakurei exec --allow-host 127.0.0.2 git ls-remote http://$1/" 2>&1 || true
}

# A real program runs under uid 10001, and cannot read alice's files.
check_main_job() {
	alice 'echo secret >secret && hakurei exec -a 1 git init --quiet /tmp/made-inside'
	[[ $(stat -c %u /tmp/hakurei.0/tmpdir/1/made-inside/.git/HEAD) == 10001 ]]
	[[ $(alice 'hakurei exec -a 1 cat /home/alice/secret 2>&1' || true) == *'Permission denied'* ]]

	# Each of these has a program of its own, with other libraries.
	alice 'mkdir -p project && hakurei exec --workspace project touch built'
	[[ $(stat -c %U /home/alice/project/built) == alice ]]
	[[ $(through_proxy 127.0.0.2) == *502* && $(through_proxy 127.0.0.3) == *403* ]]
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
