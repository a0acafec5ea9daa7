hsurc(5)

# NAME

hsurc - the users who may run hakurei

# DESCRIPTION

_/etc/hsurc_ gives each user of *hakurei*(1) a _userid_, from 0 to 9999. It must
be a regular file of root:root with mode 0400: *hsu*(8) refuses any other.

A line is a uid and a userid, in decimal, between spaces or tabs. The first line
with the caller's uid counts. Blank lines, comments that start with *#*, CRLF
and a missing last newline are fine. Any other line is an error, which *hsu*
reports with its number.

The user's applications run with the uid and gid

	_userid_ × 100000 + 10000 + _identity_

where _identity_ is from 0 to 9999. *A user can act as every uid and gid of that
range*, so it must hold no account, group or subordinate range (*subuid*(5))
that is meant for something else. Two users with one userid can read the files
of each other's applications.

*hakurei enroll* adds a line with a userid whose range is free, and *hakurei
doctor* checks the ranges. To withdraw a user, delete the line. Do not give that
userid to someone else while files of its uids exist.

Root is a caller like any other, and needs a line too.

# EXAMPLE

```
# alice: uids 10000 to 19999
1000 0
# bob: uids 310000 to 319999
1001 3
```

A stock Debian or Ubuntu gives its first two accounts the subordinate uids from
100000 to 231071, which rules out userids 1 and 2.

# SEE ALSO

*hakurei*(1), *hsu*(8), *subuid*(5)
