package drive

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"postern/internal/card"
	"postern/internal/refusal"
)

// maxContent bounds the text that a write carries in its arguments, all of which its card shows.
const maxContent = 5 << 20

// content is text on its way into a file.
type content struct {
	Text string
	// Type is the type that Text is sent as.
	Type string
	// Cells tells that it becomes a Sheet.
	Cells bool
}

// contentFor checks text as the content of a file of the given type: Markdown
// for a Doc, CSV for a Sheet. It refuses what would make Google fetch or compute
// something that the card cannot show.
func contentFor(fileType, text string) (content, error) {
	if len(text) > maxContent {
		return content{}, refusal.New(refusal.TooLarge, "content has at most %d MiB", maxContent>>20).Then("Upload it as a file.")
	}
	switch fileType {
	case TypeDoc:
		text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
		return content{Text: text, Type: "text/markdown"}, checkMarkdown(text)
	case TypeSheet:
		clean, err := cleanCSV(text)
		return content{Text: clean, Type: "text/csv", Cells: true}, err
	}
	return content{Text: text, Type: fileType}, nil
}

// show puts all of the content on the card.
func (c content) show(on *card.Card) {
	switch {
	case c.Text == "":
		on.Note("The file will be empty.")
	case c.Cells:
		rows, _ := csvReader(c.Text).ReadAll() // cleanCSV wrote it
		on.Tables = append(on.Tables, card.Table{Rows: rows})
		on.Note("Sheets reads numbers and dates as such, so 007 becomes 7.")
	default:
		on.Body = c.Text
	}
}

// embedding matches HTML that names something to load.
var embedding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(?:img|image|svg|link|style)\b|\b(?:src|srcset|background|poster|data|style)\s*=`)
})

func checkMarkdown(markdown string) error {
	source := []byte(markdown)
	tree := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	return ast.Walk(tree, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		loads := false
		switch node := node.(type) {
		case *ast.Image:
			loads = true
		case *ast.RawHTML:
			loads = embedding().Match(node.Segments.Value(source))
		case *ast.HTMLBlock:
			loads = embedding().Match(node.Lines().Value(source)) || node.HasClosure() && embedding().Match(node.ClosureLine.Value(source))
		}
		if loads {
			return ast.WalkStop, refusal.New(refusal.Invalid, "the Markdown has an image, or HTML that could load one, which Google would fetch").
				Then("Make it a plain link, or leave it out.")
		}
		return ast.WalkContinue, nil
	})
}

// formula matches a cell that Sheets would compute on import, rather than keep or read as a number.
var formula = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^[\s\p{Z}\p{Cf}]*(?:[=＝]|\+.*[^\d.,%]|[-@].*\w\s*\()`)
})

func csvReader(text string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.FieldsPerRecord = -1
	return r
}

// cleanCSV writes the rows out afresh, so that Google reads the cells that were
// checked. Google guesses the separator, so each cell is also checked as it
// would fall apart at another one.
func cleanCSV(text string) (string, error) {
	in := csvReader(strings.TrimPrefix(text, "\ufeff"))
	var clean strings.Builder
	out := csv.NewWriter(&clean)
	for next := 1; ; {
		row, err := in.Read()
		if errors.Is(err, io.EOF) {
			out.Flush()
			return clean.String(), out.Error()
		} else if err != nil {
			return "", refusal.New(refusal.Invalid, "the content is not CSV: %w", err).Then(`Separate cells with commas, and write a quote inside a quoted cell as "".`)
		}
		line, _ := in.FieldPos(0)
		for ; next < line; next++ { // the reader skips blank lines, which are rows too
			out.Flush()
			clean.WriteString("\n")
		}
		for column, cell := range row {
			for part := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(";\t|", r) }) {
				if formula().MatchString(part) {
					return "", refusal.New(refusal.Invalid, "Sheets would run %.40q, on line %d in column %d, as a formula", cell, line, column+1).
						Then("Leave that cell empty and fill it with sheets_write, which keeps text as text.")
				}
			}
			next += strings.Count(cell, "\n")
		}
		next++
		if err := out.Write(row); err != nil {
			return "", err
		}
	}
}
