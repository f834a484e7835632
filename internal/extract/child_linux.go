package extract

import "golang.org/x/sys/unix"

// executable names the running program even if its file has been replaced
// since, so that whoever replaced it is not handed the person's documents.
func executable() (string, error) { return "/proc/self/exe", nil }

// hideMemory keeps the document out of core dumps and away from the user's other programs.
func hideMemory() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
