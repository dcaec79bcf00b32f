# Runs in the guest of whole_machine.py: one hot process among 200, and each way of sampling them all.

mkdir -p /etc /cgroup
echo "shop:x:1000:1000::/:/bin/sh" >/etc/passwd
mount -t cgroup2 none /cgroup
mkdir -p /cgroup/system.slice/hot.service /cgroup/system.slice/rest.service

(
  echo 0 >/cgroup/system.slice/rest.service/cgroup.procs
  for _ in $(seq 189); do sleep 1000 & done
  for _ in $(seq 5); do while :; do sleep 2; done & done
)
sh -c 'echo 0 >/cgroup/system.slice/hot.service/cgroup.procs; exec su shop -c "exec /hosts/wander 1000"' &
echo $! >hot.pid
sleep 1
ls -d /proc/[0-9]* | wc -l >processes

# Those that the package's unit leaves it.
granted=@CAPABILITIES@
/hosts/setpriv --bounding-set="-all,$granted" nfr record --all -d 5s -o all.jfr 2>all.log
nfr top -d 2s --json >top.json 2>top.log

chmod 777 .
as_another="/hosts/setpriv --reuid=2000 --regid=2000 --clear-groups"
$as_another nfr record --all -d 1s -o refused.jfr 2>refused.log

# Neither as root nor with CAP_SYS_ADMIN, which the guest's default of 3 would need.
echo 2 >/proc/sys/kernel/perf_event_paranoid
granted=$granted,-sys_admin
$as_another --inh-caps="$granted" --ambient-caps="$granted" \
  nfr daemon --all -XX:StartFlightRecording:filename=last.jfr 2>daemon.log &
daemon=$!
until grep -q Started daemon.log || ! kill -0 $daemon; do sleep 1; done
sleep 5
su shop -c "nfr cmd $daemon JFR.view hot-methods" >stranger.out 2>stranger.log
nfr cmd $daemon JFR.dump filename=daemon.jfr >dump.log 2>&1
kill $daemon
wait $daemon
echo $? >daemon.status
kill "$(cat hot.pid)"
