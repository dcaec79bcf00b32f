# Runs in the guest. hosts_in_guest.py judges what it leaves in the current directory.

for host in /hosts/*; do
  name=${host##*/}
  for way in alone agent kernel suspend; do
    echo "$name $way"
    if [ $way = alone ]; then set --; else set -- nfr record --source $way -i 4ms -o /tmp/host.jfr --; fi
    # Only a hang may reach this. Emulated, thread_churn takes 40 s, and longer if the host is busy.
    timeout -s KILL 240 "$@" "$host" >"$name.$way.log" 2>&1
    echo $? >"$name.$way.status"
  done
done
