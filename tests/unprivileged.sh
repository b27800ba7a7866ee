#!/bin/sh
# Runs a program that refuses to run as root, such as PostgreSQL, and ends it when its parent ends.
#
# A user namespace makes it another user in name only, so it can still read a private checkout.
[ "$(id -u)" != 0 ] || exec unshare --map-user=nobody --map-group=nogroup "$0" "$@"
exec setpriv --pdeathsig QUIT "$@"
