#!/usr/bin/env bash
# Odd and damaged input.
source "$(dirname "$0")/lib.sh"

job stream >clean.stream
figures() {
    jq -c '[.events, .phases, .components, .containers]' stdout
}
report 0 clean.stream
clean=$(figures)

{ printf '\xef\xbb\xbf' && sed 's/$/ \r\n/' clean.stream; } >'dos é.stream'
head -c -1 clean.stream >unnamed
{ head -n 20 clean.stream | gzip && tail -n +21 clean.stream | gzip; } >two.stream.gz
for file in 'dos é.stream' unnamed two.stream.gz; do
    report 0 "$file"
    equal "$(figures)" "$clean"
done

sed -e '5a what is this' -e '5a /evt/Ghost 1 1 1 1 1 1 1 1 1 1' -e '5a /dso/libx.so 0 1 2.000' \
    clean.stream >odd.stream
report 3 odd.stream
contains stderr "line 6: not a PerfMon record"
contains stderr "line 7: /evt/Ghost stops without a start"
contains stderr "line 8: not a PerfMon record"
says '.complete | not'
equal "$(figures)" "$clean"
{ cat clean.stream && seq 100 && head -c 3000000 /dev/zero; } >noisy.stream
report 3 noisy.stream
contains stderr "91 more lines"
equal "$(figures)" "$clean"

# A crash in the fourth event, in the middle of Fitter's stop record.
awk '/^.evt.Fitter 1/ && ++calls == 4 { printf "%s", substr($0, 1, length - 1); exit } 1' \
    clean.stream >crash.stream
report 3 crash.stream
contains stderr "cut short"
contains stderr "ends within /evt/Fitter"
says '.events == 3 and part("Fitter").calls == 3 and (part("Tracker").cpu_s | near(0.307))'
sed '/^.fin/d' clean.stream >killed.stream
report 3 killed.stream
says '.events == 10'
: >empty.stream
report 3 empty.stream
contains stderr "no spans"

awk '!(/^.evt.Tracker 1/ && ++calls == 2)' clean.stream >lost.stream
report 3 lost.stream
contains stderr "/evt/Tracker never stops"
says '.events == 10 and part("Tracker").calls == 11 and part("Fitter").calls == 10'

sed 's/Fitter/Tracker/' clean.stream >recursive.stream
report 0 recursive.stream
contains stderr "starts within itself"
says 'part("Tracker").phases.event_loop | .calls == 18 and (.total_cpu_s | near(0.711))'

sed -e 's|/evt/Calo|/evt/Alg 1|; s|/evt/Fitter|/custom/a/b c|; s|\[0x1f00\]+41||' \
    -e 's|^\(/dso/\)[^ ]* \(.\) .* \(50[02]000.000\) .*|\1my lib.so \2 \3|' clean.stream >names.stream
report 0 names.stream
says 'part("Alg 1").calls == 10 and part("a/b c").kind == "custom" and part("Align").kind == "cbk"'
says '.libraries[0] | .name == "my lib.so" and .vmem_kb == 2000'

job stream events=0 >none.stream
grep -v '^/ini/PerfMonSlice 1' none.stream >unclosed.stream
for file in none.stream unclosed.stream; do
    report 0 "$file"
    says '.events == 0 and (.phases.initialise.cpu_s | near(0.2)) and .cpu_per_event_s == null'
done

span() {
    printf '%s %s 5 0 5 5 500000 1 0 0 0\\n' "$1" 0 "$1" 1
}
awk -v between="$(span /cbk/Between)" -v late="$(span /ini/Late)$(span /evt/Late)" \
    '{ print } /^.io/ { printf "%s", between } /^.fin.Tracker 1/ { printf "%s", late }' \
    clean.stream >late.stream
report 0 late.stream
says 'part("Late").phases.finalise.calls == 2 and part("Between").phases.other.calls == 10'
says '(.cpu_per_event_s | near(0.1)) and ([.domains[].cpu_s] | add | near(1))'

awk 'BEGIN { for (i = 0; i <= 1000; i++) print "/ini/A" i " 0 0 0 0 0 0 0 0 0 0" }' >deep.stream
report 1 deep.stream
contains stderr "more than 1000 deep"

tarball whole.pmon.gz events=300
head -c "$(($(wc -c <whole.pmon.gz) / 2))" whole.pmon.gz >half.pmon.gz
report 3 half.pmon.gz
contains stderr "cut short"
says '.events > 50 and .events < 300'
cp whole.pmon.gz checksum.pmon.gz
printf 'abcd' | dd of=checksum.pmon.gz bs=1 seek="$(($(wc -c <whole.pmon.gz) - 8))" conv=notrunc status=none
report 3 checksum.pmon.gz
contains stderr "corrupt"
echo hello >text.pmon.gz
report 1 text.pmon.gz
contains stderr "holds no PerfMon data"

tar xzf whole.pmon.gz
tar czf bare.pmon.gz job.pmon.dat
report 3 bare.pmon.gz
contains stderr "no .stream member"
expect 1 "$RANKSCOPE" export bare.pmon.gz --to callgrind -o nothing
[ ! -e nothing ] || fail "a failed export left its folder"

# Members are found in any order and under any path, and none reaches the disk.
mkdir inner
tar czPf inner/moved.pmon.gz --transform 's|^job|../escaped|' job.pmon.stream job.pmon.dat
(cd inner && report 0 moved.pmon.gz && says 'part("Fitter").domain == "id"')
[ ! -e escaped.pmon.dat ] || fail "a member was unpacked"

sqlite3 job.pmon.dat "INSERT INTO shelf VALUES ('files', 'cbuiltins' || char(10) || 'map' || char(10) || '.')"
report 0 job.pmon.dat job.pmon.stream
contains stderr "'files' is skipped"
echo junk >job.pmon.dat
tar czf junk.pmon.gz job.pmon.dat job.pmon.stream
report 3 junk.pmon.gz
says '.events == 300'

job pmonsd | sed '7s/70@3/70/' >bad.pmonsd.txt
report 3 bad.pmonsd.txt
contains stderr "line 7"
job prmon | sed '3s/900/many/' >bad.prmon
report 3 bad.prmon
contains stderr "line 3"
job perfmonmt | sed 's/1980/"1980"/' >quoted.json
report 1 quoted.json
contains stderr "Calo in Execute needs numbers"
job pmonsd | tr '\n' '\r' >returns.txt
job pmonsd >lines.txt
for name in returns lines; do
    report 0 $name.txt
    sed "s/$name.txt//g" stdout >$name.json
done
cmp returns.json lines.json
job perfmonmt | head -n 4 >cut.json
report 1 cut.json
contains stderr "not valid JSON"
