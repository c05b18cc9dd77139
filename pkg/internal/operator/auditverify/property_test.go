package auditverify

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/seal"
)

var seeds = flag.Uint64("seeds", 100, "how many logs each kind of edit is tried on")

// entry is a line of a log that several processes and a server's own log share.
type entry struct {
	text string
	// chain is -1 for the server's log.
	chain int
}

type sharedLog []entry

func newSharedLog(t *testing.T, random *rand.Rand) (log sharedLog) {
	var chains [][]string
	for range 1 + random.IntN(3) {
		chains = append(chains, chainOf(t, secret, 3+random.IntN(12)))
	}
	for slices.ContainsFunc(chains, func(lines []string) bool { return len(lines) > 0 }) {
		if i := random.IntN(len(chains)+1) - 1; i < 0 {
			log = append(log, entry{"time=2026-03-01T09:00:00Z level=INFO msg=reloaded\n", i})
		} else if len(chains[i]) > 0 {
			log, chains[i] = append(log, entry{chains[i][0], i}), chains[i][1:]
		}
	}
	return log
}

func (log sharedLog) lines() (lines []string) {
	for _, e := range log {
		lines = append(lines, e.text)
	}
	return lines
}

// of returns the indexes of a chain's lines.
func (log sharedLog) of(chain int) (indexes []int) {
	for i, e := range log {
		if e.chain == chain {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// An edit changes chain 0, whose lines are at the indexes in own. An alarm must name one of the indexes that it returns.
type edit func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int)

func pick(random *rand.Rand, from []int) int { return from[random.IntN(len(from))] }

func inner(own []int) []int { return own[1 : len(own)-1] }

// resealed is the line as someone would seal it who lacks the key.
func resealed(text, key string) string {
	line, _ := seal.Parse([]byte(strings.TrimSpace(text)))
	fields, _, _ := strings.Cut(strings.Replace(text, `"ts":"`, `"ts":"1`, 1), `,"chain":"`)
	sealed, _ := seal.NewKey(key).Append(nil, []byte(fields), seal.Link{Chain: line.Chain, Seq: line.Seq - 1, MAC: line.Prev})
	return string(sealed) + "\n"
}

var edits = map[string]edit{
	"change a byte": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		const others = `07afAZ"{}:, \`
		i := pick(random, own)
		text := []byte(log[i].text)
		at := random.IntN(len(text) - 1)
		for was := text[at]; text[at] == was || at == len(text)-2 && text[at] == ' '; { // a space there cuts the line short
			text[at] = others[random.IntN(len(others))]
		}
		log[i].text = string(text)
		return log, []int{i}
	},
	"cut a byte out": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		i := pick(random, own)
		at := random.IntN(len(log[i].text) - len("}\n"))
		log[i].text = log[i].text[:at] + log[i].text[at+1:]
		return log, []int{i}
	},
	"take a seal off": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		i := pick(random, own)
		fields, _, _ := strings.Cut(log[i].text, `,"chain":"`)
		log[i].text = fields + "}\n"
		return log, []int{i}
	},
	"change a line and seal it again": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		i := pick(random, own)
		log[i].text = resealed(log[i].text, []string{"", "a guess"}[random.IntN(2)])
		return log, []int{i}
	},
	"write a line's JSON anew": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		i := pick(random, own)
		var fields map[string]json.RawMessage
		_ = json.Unmarshal([]byte(log[i].text), &fields) // the gateway wrote it
		sorted, _ := json.Marshal(fields)
		log[i].text = []string{string(sorted) + "\n", strings.ReplaceAll(log[i].text, `":`, `": `)}[random.IntN(2)]
		return log, []int{i}
	},
	"drop lines": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		first := 1 + random.IntN(len(own)-2)
		end := first + 1 + random.IntN(len(own)-1-first)
		for _, i := range slices.Backward(own[first:end]) {
			log = slices.Delete(log, i, i+1)
		}
		return log, []int{own[end] - (end - first)}
	},
	"add a forged line": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		at := random.IntN(len(log) + 1)
		return slices.Insert(log, at, entry{text: resealed(log[pick(random, own)].text, []string{"", "a guess"}[random.IntN(2)])}), []int{at}
	},
	"add an unsealed line": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		at := pick(random, own[1:])
		return slices.Insert(log, at, entry{text: oldLine}), []int{at}
	},
	"repeat a line": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		i, at := pick(random, own), random.IntN(len(log)+1)
		log = slices.Insert(log, at, log[i])
		if at <= i {
			i++
		}
		return log, []int{at, i} // nothing says which of the two is the copy
	},
	"swap two lines": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		order := random.Perm(len(own))
		i, j := own[order[0]], own[order[1]]
		log[i], log[j] = log[j], log[i]
		return log, []int{i, j}
	},
	"move a line up": func(random *rand.Rand, log sharedLog, own []int) (sharedLog, []int) {
		from := 2 + random.IntN(len(own)-2)
		line, to := log[own[from]], pick(random, inner(own[:from+1]))
		return slices.Insert(slices.Delete(log, own[from], own[from]+1), to, line), []int{to}
	},
}

func TestEachEditIsNamedByItsPlace(t *testing.T) {
	for name, edit := range edits {
		for seed := range *seeds {
			random := rand.New(rand.NewPCG(seed, 1))
			log := newSharedLog(t, random)
			if report := verify(t, withSecret, log.lines()); report.Err(true) != nil {
				t.Fatalf("a whole log gives %s", outline(report))
			}
			log, places := edit(random, log, log.of(0))
			report := verify(t, withSecret, log.lines())
			named := slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Kind.isAlarm() && slices.Contains(places, f.At.Line-1) })
			if !named || report.Err(false) == nil || report.Alarms > 4 {
				t.Fatalf("%s, seed %d, at indexes %v: got %q for\n%s", name, seed, places, outline(report), strings.Join(log.lines(), ""))
			}
		}
	}
}

func TestAMissingStartOrTailIsIncomplete(t *testing.T) {
	lines := chainOf(t, secret, 6)
	for from := range lines {
		for to := from + 1; to <= len(lines); to++ {
			var want []string
			if from > 0 {
				want = append(want, "1 incomplete")
			}
			if to < len(lines) {
				want = append(want, fmt.Sprint(to-from, " incomplete"))
			}
			report := verify(t, withSecret, lines[from:to])
			if outline(report) != strings.Join(want, ", ") || report.Err(false) != nil || (report.Err(true) == nil) != (want == nil) {
				t.Errorf("lines %d to %d give %q", from, to, outline(report))
			}
		}
	}
}

// A killed process leaves some first part of its bytes, and the next one writes on.
func TestALogThatEndsAtAnyByteRaisesNoAlarm(t *testing.T) {
	killed, next := strings.Join(chainOf(t, secret, 1), ""), strings.Join(chainOf(t, secret, 1), "")
	for end := 1; end < len(killed)-1; end++ {
		for _, after := range []string{"", next, "\n" + next, "\x00\x00\n" + next, "time=2026-03-01T09:00:00Z level=ERROR msg=full\n" + next} {
			report := verify(t, withSecret, []string{killed[:end], after})
			whole := strings.Count(killed[:end+1], "\n") + strings.Count(after, "}\n")
			if report.Alarms > 0 || report.Sealed != whole {
				t.Fatalf("%d sealed lines and %q for\n%s", report.Sealed, outline(report), killed[:end]+after)
			}
			if isTorn := killed[end-1] != '\n' && killed[end] != '\n'; after == "" && isTorn != (report.torn == 1) {
				t.Fatalf("got %q for\n%s", outline(report), killed[:end])
			}
		}
	}
}

// fullDisk takes only a part of every third write or so.
type fullDisk struct {
	strings.Builder
	random *rand.Rand
}

func (d *fullDisk) Write(data []byte) (int, error) {
	if d.random.IntN(3) > 0 {
		return d.Builder.Write(data)
	}
	n, _ := d.Builder.Write(data[:[]int{0, len(data) - 1, d.random.IntN(len(data))}[d.random.IntN(3)]])
	return n, errors.New("no space left")
}

// callTogether returns the ids of the calls that were answered.
func callTogether(log *audit.Log, callers, each int, meanwhile func(caller int)) (answered []string) {
	var calls sync.WaitGroup
	var mu sync.Mutex
	for caller := range callers {
		calls.Go(func() {
			for i := range each {
				id := fmt.Sprint(log.Chain(), " ", caller, " ", i)
				if log.Write(audit.Call{RequestID: id, SQL: strings.Repeat("x", i%5*300)}) == nil {
					mu.Lock()
					answered = append(answered, id)
					mu.Unlock()
				}
				meanwhile(caller)
			}
		})
	}
	calls.Wait()
	return answered
}

func TestAFullDiskRaisesNoAlarm(t *testing.T) {
	disk := &fullDisk{random: rand.New(rand.NewPCG(1, 1))}
	log, err := audit.Open("", disk, audit.Process{Key: seal.NewKey(secret)})
	check(t, err)
	answered := callTogether(log, 8, 200, func(caller int) {
		if caller == 0 {
			log.DatasetOffline("main", "orders")
		}
	})
	check(t, log.Close())
	report := verify(t, withSecret, []string{disk.String()})
	if report.Alarms > 0 || report.torn == 0 || report.Sealed != int(log.Length()) {
		t.Errorf("%d of %d lines are sealed: %s", report.Sealed, log.Length(), outline(report))
	}
	whole := 0
	for line := range strings.Lines(disk.String()) {
		if _, ok := seal.Parse([]byte(strings.TrimSpace(line))); ok && isEvent([]byte(line), "tool_call") {
			whole++
		}
	}
	if whole != len(answered) || whole == 0 {
		t.Errorf("%d calls were answered, and %d have whole lines", len(answered), whole)
	}
}

func TestProcessesThatShareARotatedFileRaiseNoAlarm(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "audit.jsonl")
	var processes sync.WaitGroup
	for process := range 3 {
		log, err := audit.Open(path, nil, audit.Process{Key: seal.NewKey(secret)})
		check(t, err)
		processes.Go(func() {
			turn := 0
			answered := callTogether(log, 4, 60, func(caller int) {
				if caller > 0 {
					return
				}
				if turn++; turn%15 == 0 {
					_ = os.Rename(path, fmt.Sprint(path, ".", turn, ".", process)) // another may just have
				}
			})
			if err := log.Close(); err != nil || len(answered) != 240 {
				t.Errorf("%d calls were answered: %v", len(answered), err)
			}
		})
	}
	processes.Wait()
	files, err := filepath.Glob(path + "*")
	check(t, err)
	report, err := Verify(files, nil, withSecret)
	check(t, err)
	if report.Err(true) != nil || report.Sealed != 3*242 || len(files) < 4 {
		t.Errorf("%d lines in %d files: %s", report.Sealed, len(files), outline(report))
	}
}
