package extract

import (
	"context"
	"io"

	"postern/internal/refusal"
)

type job string

const (
	pdfJob    job = "pdf"
	officeJob job = "office"
)

// RunIfChild does the work of an extraction child and exits, if this process
// is one. Call it first in main, and in the TestMain of any test that reads a
// PDF or an Office file.
func RunIfChild() {}

func inChild(context.Context, job, io.Reader) (Result, error) {
	return Result{}, refusal.New(refusal.Invalid, "PDF and Office files cannot be read yet.")
}
