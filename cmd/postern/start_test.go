package main

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

// BenchmarkListingTools compares a whole run of `postern mcp` that lists every
// tool, with the broker up, to a run of `postern version`.
func BenchmarkListingTools(b *testing.B) {
	home := b.TempDir()
	defer func() { _ = command(home, "stop").Run() }()
	timed := func(input, want string, args ...string) time.Duration {
		cmd := command(home, args...)
		cmd.Stdin = strings.NewReader(input)
		start := time.Now()
		if out, err := cmd.Output(); err != nil || !bytes.Contains(out, []byte(want)) {
			b.Fatalf("postern %v: %v\n%s", args, err, out)
		}
		return time.Since(start)
	}
	timed("", "missing", "vault", "status")
	var version, list time.Duration
	for b.Loop() {
		version += timed("", "postern", "version")
		list += timed(handshake+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`+"\n", "gmail_list", "mcp", "--all-tools")
	}
	b.ReportMetric(list.Seconds()*1000/float64(b.N), "ms/list")
	b.ReportMetric(float64(list)/float64(version), "x-version")
}
