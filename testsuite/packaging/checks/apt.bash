# Lets apt in the lab use the host's network, and keep its downloads.
set -euxo pipefail

cp /build/hosts /build/resolv.conf /etc
echo '127.0.0.1 lab' >>/etc/hosts
mkdir -p /build/archives/partial
echo 'Dir::Cache::archives "/build/archives"; DPkg::Options { "--force-unsafe-io"; };' >/etc/apt/apt.conf.d/lab
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
export DEBIAN_FRONTEND=noninteractive
