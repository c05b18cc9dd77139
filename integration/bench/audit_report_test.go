package bench

import (
	"bufio"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"warehouse-mcp/integration/harness"
)

// BenchmarkAuditReport reports the time and peak memory of `audit report`. Its largest log takes 8 GB of temporary space.
func BenchmarkAuditReport(b *testing.B) {
	harness.NeedProc(b)
	// Most of the memory is the pages of the binary itself.
	idle := harness.Command(b, nil, "--version")
	harness.NoError(b, idle.Run())
	var cpuPerMillion float64
	for _, log := range []struct {
		name    string
		lines   int
		gzipped bool
	}{{"1M", 1e6, false}, {"1M-gzip", 1e6, true}, {"10M", 1e7, false}} {
		b.Run(log.name, func(b *testing.B) {
			path := writeAuditLog(b, log.lines, log.gzipped)
			cmd := harness.Command(b, nil, "audit", "report", path, "--by", "key,column,day", "--format", "csv")
			started := time.Now()
			out, err := cmd.CombinedOutput()
			elapsed, cpu := time.Since(started), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			wantLast := fmt.Sprintf("partner-99,orders.region,2026-02-19,%d,%d,0\n", log.lines/5000, 3*log.lines/5000)
			if err != nil || !strings.HasSuffix(string(out), wantLast) {
				b.Fatalf("got %v and %s", err, out[max(0, len(out)-300):])
			}
			if log.name == "1M" {
				cpuPerMillion = cpu
			} else if cpuPerMillion > 0 {
				b.ReportMetric(cpu/cpuPerMillion, "x-1M")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(elapsed.Seconds(), "s")
			b.ReportMetric(cpu, "cpu-s")
			b.ReportMetric(cmd.ProcessState.UserTime().Seconds(), "user-s")
			b.ReportMetric(peakMB(cmd), "MB")
			b.ReportMetric(peakMB(cmd)-peakMB(idle), "MB-above-start")
		})
	}
}

func peakMB(ended *exec.Cmd) float64 {
	return float64(ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// writeAuditLog writes the calls of 100 keys over 50 days, on three replicas. Its seals are random, since a report checks none.
func writeAuditLog(b *testing.B, lines int, gzipped bool) string {
	const line = `{"event":"tool_call","ts":"%s","request_id":"%s","key":"partner-%02d","key_id":"5e884898","client_ip":"192.0.2.17",` +
		`"role":"partner","pii_clearance":false,"config_sha256":"%s","tool":"warehouse_run_sql","decision":"allowed","code":"",` +
		`"connection":"shop","datasets":["customers","orders"],"columns":["customers.id","orders.amount","orders.region"],` +
		`"masked_columns":["customers.email"],"sql":"SELECT c.email, sum(o.amount) FROM orders o JOIN customers c USING (id) ` +
		`WHERE o.region = ? GROUP BY ?","sql_sha256":"%[4]s","rows":3,"truncated":false,"elapsed_ms":1.%03d,"bytes_processed":0,` +
		`"chain":"%016x","seq":%d,"prev":"%x","mac":"%x"}` + "\n"
	file := harness.Must(os.Create(filepath.Join(b.TempDir(), "audit.jsonl")))
	defer file.Close()
	var out io.Writer = file
	if gzipped {
		zipper := gzip.NewWriter(file)
		defer zipper.Close()
		out = zipper
	}
	buffered := bufio.NewWriterSize(out, 1<<20)
	first, step, digest := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), 50*24*time.Hour/time.Duration(lines), harness.Digest("")
	var macs [3][16]byte
	for i := range lines {
		replica := i % len(macs)
		prev, ts := macs[replica], first.Add(time.Duration(i)*step).Format("2006-01-02T15:04:05.000Z")
		rand.Read(macs[replica][:]) // never fails
		fmt.Fprintf(buffered, line, ts, rand.Text(), i%100, digest, i%997, replica, i/len(macs)+1, prev[:], macs[replica][:])
	}
	harness.NoError(b, buffered.Flush())
	return file.Name()
}
