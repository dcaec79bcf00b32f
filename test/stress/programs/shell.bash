# What a shell does with signals, jobs and descriptors. Its output must not depend on timing.

work() { local n=0; while ((n < $1)); do ((n += 1)); done; }

for signal in USR1 URG ALRM; do
  trap "echo caught $signal" "$signal"
  work 20000
  kill -"$signal" $$
done
trap -p
trap '' URG
bash -c 'trap -p URG; grep -E "^Sig(Blk|Ign)" /proc/self/status | cut -c1-7'
trap - URG

children=0
trap '((children += 1))' CHLD
set -m
for _ in {1..20}; do (work 2000); done
set +m
trap - CHLD
echo "children $children"

for round in {1..300}; do echo "$round" | tr 0-9 a-j | rev; done | sort | cksum
started=()
for status in {1..20}; do (work 3000; exit "$status") & started+=($!); done
sum=0
for job in "${started[@]}"; do wait "$job"; ((sum += $?)); done
echo "statuses $sum"

coproc doubler { while read -r number; do work 300; echo $((number * 2)); done; }
for number in {1..200}; do echo "$number" >&"${doubler[1]}"; read -r answer <&"${doubler[0]}"; done
echo "doubled $answer"
read -r -t 0.2 <&"${doubler[0]}"
echo "timed out $?"
exec {doubler[1]}>&-
wait

yes | head -n 100000 | wc -l
echo "broken pipe ${PIPESTATUS[*]}"
diff <(seq 50000) <(seq 50000) && echo same
(ulimit -n 8; ls /proc/self/fd)
(ulimit -c 0; bash -c 'kill -SEGV $$'; echo "crashed $?") 2>/dev/null
(ulimit -v 40000; ulimit -s 128; work 20000; /bin/echo limited)
(ulimit -t 1; while :; do :; done) 2>/dev/null &
wait $! 2>/dev/null
echo "out of time $?"
env -i /usr/bin/env A=1 /usr/bin/env
exec bash -c 'echo replaced'
