package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// builtWorld is a connected home whose postern is built as a release is: this
// test program starts more slowly and holds more memory.
func builtWorld(b *testing.B) *world {
	bin := b.TempDir()
	b.Setenv("CGO_ENABLED", "0")
	if out, err := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", bin, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	w := &world{TB: b, home: b.TempDir()}
	b.Cleanup(func() { _ = command(w.home, "stop").Run() })
	w.connect()
	return w
}

// memory returns a line of the broker's /proc status, such as VmRSS, in MiB.
func (w *world) memory(pid int, line string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	w.must(err)
	_, value, _ := strings.Cut(string(text), line+":")
	var kib float64
	_, err = fmt.Sscan(value, &kib)
	w.must(err)
	return kib / 1024
}

// BenchmarkListingTools compares a whole run of `postern mcp` that lists every
// tool, with the broker up, to a run of `postern version`. It then reports what
// the idle broker holds.
func BenchmarkListingTools(b *testing.B) {
	w := builtWorld(b)
	timed := func(input, want string, args ...string) time.Duration {
		cmd := command(w.home, args...)
		cmd.Stdin = strings.NewReader(input)
		start := time.Now()
		if out, err := cmd.Output(); err != nil || !bytes.Contains(out, []byte(want)) {
			b.Fatalf("postern %v: %v\n%s", args, err, out)
		}
		return time.Since(start)
	}
	const rounds = 20 // so that one slow start does not decide the mean
	var version, list time.Duration
	for b.Loop() {
		for range rounds {
			version += timed("", "postern", "version")
			list += timed(handshake+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`+"\n", "gmail_list", "mcp", "--all-tools")
		}
	}
	b.ReportMetric(list.Seconds()*1000/float64(b.N*rounds), "ms/list")
	b.ReportMetric(float64(list)/float64(version), "x-version")
	status, err := w.status()
	w.must(err)
	time.Sleep(3 * time.Second) // being idle is what is measured
	b.ReportMetric(w.memory(status.PID, "VmRSS"), "MiB-idle")
	b.ReportMetric(w.memory(status.PID, "RssAnon"), "MiB-own")
}

// BenchmarkGigabyte uploads and downloads 1 GB, and reports the most that the
// broker has ever held, which includes checking the passphrase.
func BenchmarkGigabyte(b *testing.B) {
	if b.N == 1 {
		return // the trial run; any larger count means one full run
	}
	const size = 1_000_000_000
	w, path := builtWorld(b), filepath.Join(b.TempDir(), "big.bin")
	w.must(os.WriteFile(path, []byte{0}, 0o600))
	w.must(os.Truncate(path, size))
	w.person("uploads", "allow", filepath.Dir(path))
	w.person("grant", "work", "Big", "--create")
	token := w.person("session", "open", "--allow", "work:*")
	var got struct {
		Operation, Path string
		Files           []struct{ ID string }
	}
	call := func(tool, format string, args ...any) {
		w.must(json.Unmarshal([]byte(w.run("call", tool, fmt.Sprintf(`{"session":%q,`, token)+fmt.Sprintf(format, args...)+"}")), &got))
	}
	call("drive_list", `"query":"Big"`)
	b.ResetTimer()
	call("drive_upload", `"path":%q,"parent_id":%q`, path, got.Files[0].ID)
	w.person("approve", got.Operation)
	call("drive_list", `"parent":%q`, got.Files[0].ID)
	call("drive_read", `"file_id":%q`, got.Files[0].ID)
	if info, err := os.Stat(got.Path); err != nil || info.Size() != size {
		b.Fatalf("the download is %v, %v", info, err)
	}
	b.ReportMetric(float64(b.Elapsed()), "ns/op")
	status, err := w.status()
	w.must(err)
	b.ReportMetric(w.memory(status.PID, "VmHWM"), "MiB-peak")
}
