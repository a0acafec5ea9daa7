# usage: bash link-share.bash LAUNCHER SHARE [PACKAGE...]
# Fills SHARE with the packages' icons and man pages, and with desktop entries that start LAUNCHER.
# shellcheck shell=bash
set -euo pipefail
shopt -s nullglob

launcher=$1 share=$2
shift 2

word='("([^"\\]|\\.)*"|[^ "]+)'
assignment='([A-Za-z_][A-Za-z0-9_]*=[^ ]*|"[A-Za-z_][A-Za-z0-9_]*=([^"\\]|\\.)*")'
program="(([^ ]*/)?env +($assignment +)*)?$word"

for package; do
	for folder in "$package"/share/{icons,pixmaps,man}; do
		[[ -d $folder ]] || continue
		mkdir -p "$share"
		cp --recursive --dereference --symbolic-link --force --no-preserve=mode "$folder" "$share"
	done
	for entry in "$package"/share/applications/*.desktop; do
		mkdir -p "$share/applications"
		# D-Bus activation would start the program itself, outside the container.
		sed -E -e '/^(TryExec|DBusActivatable) *=/d' -e "s#^Exec *= *$program#Exec=$launcher#" \
			"$entry" >"$share/applications/${entry##*/}"
	done
done
