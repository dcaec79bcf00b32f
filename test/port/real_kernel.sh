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

cp /proc/cpuinfo cpuinfo.txt
step doctor nfr doctor
for source in kernel suspend; do
  step "$source-launched" nfr record --source $source -i 5ms -o "$source-launched.jfr" -- signed_chain 0.6
  attach "$source-attached" 600 --source $source -i 5ms -d 1200ms
done
step polling nfr record --source suspend -i 1ms -o polling.jfr -- busy_polling
attach wall 0 --source proc --wall -d 1s
