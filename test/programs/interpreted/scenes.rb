# Ruby whose profile is known. It prints its pid, and then plays each `SCENE SECONDS` that it reads.

require_relative "extension"

$spent = Hash.new(0.0)

def thread_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def process_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

def repeat(seconds)
  finish = process_time + seconds
  yield while process_time < finish
end

def spin(count = 400_000)
  count -= 1 while count > 0
end

def timed(name)
  start = thread_time
  yield
  $spent[name] += thread_time - start
end

class Shop
  def price(count)
    count -= 1 while count > 0
  end

  def self.größe(count)
    count -= 1 while count > 0
  end
end

def two_loops(first, second)
  start = thread_time
  first -= 1 while first > 0 # first
  middle = thread_time
  second -= 1 while second > 0 # second
  $spent["first"] += middle - start
  $spent["second"] += thread_time - middle
end

def split(seconds)
  repeat(seconds) do
    timed("price") { Shop.new.price(4_000_000) }
    timed("größe") { Shop.größe(1_600_000) }
    timed("two_loops") { two_loops(1_800_000, 600_000) }
  end
end

def called_back = spin

def generator(out)
  out << spin while true
end

def coroutine
  Fiber.yield(awaited) while true
end

def awaited = spin

def in_thread(seconds)
  repeat(seconds) { spin }
end

def nested(seconds)
  numbers = Enumerator.new { |out| generator(out) }
  fiber = Fiber.new { coroutine }
  repeat(seconds / 4) { call_back { called_back } }
  repeat(seconds / 4) { numbers.next }
  repeat(seconds / 4) { fiber.resume }
  Thread.new { in_thread(seconds / 4) }.join
end

def left_inner = 1

def left = left_inner

def right_inner = 2

def right = right_inner

def alternate
  count = 10_000
  while (count -= 1) > 0
    left
    right
  end
end

def pairs(seconds)
  repeat(seconds) { alternate }
end

# Each method has the same number in its name, its file, its caller and its line.
def fresh(seconds)
  count = 0
  repeat(seconds) do
    n = (count += 1) % 500
    source = "\n" * n + "def inner_#{n} = (i = 9000; i -= 1 while i > 0)\ndef outer_#{n} = inner_#{n}\nouter_#{n}"
    Object.new.instance_eval(source, "fresh_#{n}.rb")
    GC.compact if count % 200 == 0
  end
end

def sleeper(seconds) = sleep(seconds)

def contend(seconds)
  %i[in_thread in_thread sleeper].map { |work| Thread.new { send(work, seconds) } }.each(&:join)
end

def descend(depth, seconds)
  depth > 0 ? descend(depth - 1, seconds) : repeat(seconds) { spin }
end

def deep(seconds) = descend(100, seconds)

def use_extension(_)
  leak_blocks
  commit_event
end

def crash(_)
  write_to_null # crash
end

$stdout.sync = true
puts Process.pid
$stdin.each_line do |order|
  scene, cpu_seconds = order.split
  send(scene, Float(cpu_seconds))
  puts "{#{$spent.map { |name, seconds| "\"#{name}\": #{seconds}" }.join(", ")}}"
end
