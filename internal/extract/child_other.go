//go:build !linux

package extract

import "os"

func executable() (string, error) { return os.Executable() }

// hideMemory leaves it to the system who may look into the child.
func hideMemory() error { return nil }
