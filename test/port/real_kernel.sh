# Runs in the guest. real_kernel.py judges what it leaves in the current directory.

# step NAME COMMAND...: keeps its output in NAME.log and its status in NAME.status.
step() {
  name=$1
  shift
  echo "step $name"
  timeout -s KILL 60 "$@" >"$name.log" 2>&1
  echo $? >"$name.status"
}

# attach NAME SECONDS OPTION...: records a chain that computes for that long and then waits.
attach() {
  name=$1
  mkfifo /tmp/input /tmp/output
  chain "$2" <>/tmp/input >/tmp/output &
  read -r _ process </tmp/output
  shift 2
  step "$name" nfr record "$@" -o "$name.jfr" -p "$process"
  # Only a program that has lived until now has the status of this signal.
  kill -KILL "$process"
  wait "$process"
  echo $? >"$name.ended"
  rm /tmp/input /tmp/output
}

# Has the kernel's tracer print the two values of a USDT probe.
trace_probe() {
  tracer=/sys/kernel/tracing
  mount -t tracefs tracefs $tracer
  mkfifo /tmp/input /tmp/output
  eventful usdt <>/tmp/input >/tmp/output &
  read -r descriptor address semaphore </tmp/output
  cp /proc/$!/fd/"$descriptor" probe.so
  echo "p:step /proc/$!/fd/$descriptor:$address($semaphore) text=+0(+0(%x0)):string number=+8(%x0):s64" >$tracer/uprobe_events
  echo 1 >$tracer/events/uprobes/step/enable
  echo >/tmp/input
  wait $!
  cat $tracer/trace
  rm /tmp/input /tmp/output
}

cp /proc/cpuinfo cpuinfo.txt
grep -m 1 KernelPageSize /proc/self/smaps >page-size.txt
step doctor nfr doctor
launched=chain
if [ "$(uname -m)" = aarch64 ]; then
  launched=signed_chain
  trace_probe >usdt.txt 2>&1
fi
for source in agent kernel suspend; do
  step "$source-launched" nfr record --source $source -i 5ms -o "$source-launched.jfr" -- $launched 0.4
done
for source in kernel suspend; do
  attach "$source-attached" 600 --source $source -i 5ms -d 1200ms
done
for source in agent kernel; do
  step "$source-signalled" nfr record --source $source -i 2ms -o "$source-signalled.jfr" -- signalled 0.3
done
step events nfr record --set 'port.Step#stackTrace=true' -o events.jfr -- eventful events
step polling nfr record --source suspend -i 1ms -o polling.jfr -- busy_polling
attach wall 0 --source proc --wall -d 1s
