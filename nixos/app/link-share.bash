# usage: bash link-share.bash LAUNCHER SHARE LABEL [PACKAGE...]
# Fills SHARE with the packages' icons and man pages, and with desktop entries that start LAUNCHER.
# A LABEL that is not empty is added to the entries' names.
# shellcheck shell=bash
set -euo pipefail
shopt -s nullglob

launcher=$1 share=$2 label=$3
shift 3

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
			-e "s/^Name(\[[^]]*\])? *=.*/&${label:+ ($label)}/" \
			"$entry" >"$share/applications/${label:+$label-}${entry##*/}"
	done
done
