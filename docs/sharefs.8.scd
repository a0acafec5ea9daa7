sharefs(8)

# NAME

sharefs - one directory that applications with different uids can share

# SYNOPSIS

*sharefs* [*-f*] [*-d*] *-o* *source=*_directory_[,_option_...] _mountpoint_

# DESCRIPTION

*sharefs* is a FUSE filesystem over a backing directory, in which every file
appears to belong to whoever is asking. Applications that *hakurei*(1) runs
under different uids exchange files there, as on a phone's /sdcard. There is no
privacy inside it: whoever may come in can read, change and remove everything.

Started by root, it mounts, and then serves as *setuid*:*setgid* with no
capabilities. The backing files belong to that user. Started by anyone else, it
mounts through *fusermount3*(1), and that user can *umount* it. Either way,
Landlock keeps the server to the backing directory, and a seccomp filter keeps
it from running programs and making sockets. It needs Linux 5.19 or later with
Landlock enabled.

The command returns once the mount is usable. The server ends when it is
unmounted.

# OPTIONS

*-f*
	Stay in the foreground.

*-d*
	The same, and print every request.

*-h*, *--help*, *-V*, *--version*
	Print a summary or the version.

*-o* takes a list of these. A comma within a value is written "\\,".

*source=*_directory_
	The backing directory. Required. The mount point must not lie below it.

*setuid=*_uid_, *setgid=*_gid_
	The user and group to serve as: numbers, and not 0. Required of root, and
	refused from anyone else.

*mkdir*
	Make a missing backing directory, with mode 0700, for that user and group.
	Root only.

*allow_other*
	Admit other users than the one who mounts. Without *allow_group* that is
	*everyone who can reach the mount point*: every account on the machine, and
	every container that sees it, which plain *hakurei exec* does. A user other
	than root needs *user_allow_other* in _/etc/fuse.conf_.

*allow_group=*_gid_, *group=*_gid_
	Of those, admit only root and the members of this group. Supplementary
	groups count; give an application the group with *hakurei exec -g* or the
	config's *groups*. A file that is already open stays usable by whoever is
	handed it. Names are not cached with this option, so deep paths are slower.

	Prefer *allow_group*. *mount*(8) has a *group* option of its own and does
	not pass this one on. *sharefs* looks for it on mount's command line, in a
	table that *--fstab* names there, and in _/etc/fstab_.

*passthrough*
	Let the kernel read and write the backing files itself. That is faster for
	large files, and slower for many small ones. Registering a file with the
	kernel takes CAP_SYS_ADMIN, so a second process, *sharefs-backing*, keeps
	that one capability. It accepts only regular files that the server has open,
	and is confined like the server. Should it end, files are served the usual
	way. Root only; needs Linux 6.9 and libfuse 3.17.

Others, such as *ro*, *noexec* and *noatime*, are as in *mount.fuse3*(8). The
mount is always *nosuid* and *nodev*. *default_permissions* is refused, since
the kernel would judge one user by another's view of a file, and so is
*auto_unmount*.

# FILES ON THE MOUNT

- Directories show as 0700 and files as 0600, owned by the caller. Nothing can
  be executed.
- *chmod* and *chown* succeed and change nothing, so *cp -a* and *tar x* work.
- Symlinks, hard links, FIFOs, sockets and device nodes cannot be made. Those in
  the backing directory are not listed, opened or followed.
- There are no extended attributes.
- A write has reached the backing file when it returns, so errors such as ENOSPC
  reach the writer. *fsync* syncs the backing file.
- Locks hold among all users of the mount, but not against a program that opens
  the backing file.
- A change made directly in the backing directory shows within a second, and in
  a file's contents from its next open.
- The number of files is not bound by the descriptor limit. Only a file that is
  open and removed keeps a descriptor.

If the server is killed, every access fails with ENOTCONN until the filesystem
is unmounted and mounted again. A user's own mount is unmounted for them.

# EXIT STATUS

0 if the mount is usable, and otherwise 1, with the cause on standard error.

# EXAMPLES

*sharefs* is also installed as *mount.fuse.sharefs*, for this line of
_/etc/fstab_:

	sharefs /sdcard fuse.sharefs rw,noexec,nosuid,nodev,noatime,allow_other,mkdir,source=/var/lib/sdcard,setuid=1023,setgid=1023 0 0

Add *allow_group=1023* to keep out those who are not in that group. To show the
mount to an application, bind it in its config:

	{"type": "bind", "src": "/sdcard", "write": true}

# SEE ALSO

*hakurei*(1), *hakurei-config*(5), *fstab*(5), *mount.fuse3*(8)
