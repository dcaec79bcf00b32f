# Runs in the guest. interpreters_in_guest.py judges what it leaves in the current directory.

cat >/tmp/split.python3.11 <<'END'
import sys, time
def quick(count):
    while count: count -= 1
def slow(count):
    while count: count -= 1
def compare(_):
    quick(10000)
    slow(30000)
print(flush=True)
end = time.process_time() + 4
while time.process_time() < end: max([1], key=compare)
END
cat >/tmp/split.ruby3.1 <<'END'
def quick(count) = (count -= 1 while count > 0)
def slow(count) = (count -= 1 while count > 0)
def compare = [quick(10000), slow(30000)]
def now = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
puts; $stdout.flush
finish = now + 4
[1].each { compare } while now < finish
END

export RUBYOPT=--disable-gems
mkfifo /tmp/ready
for interpreter in python3.11 ruby3.1; do
  set -- /usr/bin/$interpreter /tmp/split.$interpreter
  nfr record -i 1ms -o $interpreter.launched.jfr -- "$@" >$interpreter.launched.log 2>&1
  "$@" >/tmp/ready &
  read -r _ </tmp/ready
  nfr record -i 2ms -o $interpreter.attached.jfr -p $! >$interpreter.attached.log 2>&1
done
