#!/bin/sh
# Installs the packages named as arguments, without starting their services. Needs root.
set -eu
export DEBIAN_FRONTEND=noninteractive

# Debian's switch for "start nothing", held only while apt-get runs. A machine's own policy stands.
policy=/usr/sbin/policy-rc.d
if [ ! -e "$policy" ] && [ ! -L "$policy" ]; then
  trap 'rm -f "$policy"' EXIT
  trap 'exit 1' HUP INT QUIT TERM
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  chmod 755 "$policy"
fi

apt-get update
apt-get install --yes --no-install-recommends "$@"
