package grid

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"postern/internal/refusal"
)

// maxCells bounds the rectangle that one CSV fills.
const maxCells = 1_000_000

// ReadCSV returns the rows of CSV as spreadsheets save it, in which no cell is a
// formula. The separator is the one that Excel's "sep=" line names, or else
// the comma, unless semicolons or tabs divide more rows, and at least half of them.
func ReadCSV(text string) ([][]Value, error) {
	text, separators := strings.TrimPrefix(text, "\ufeff"), ",;\t"
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if inside, fenced := strings.CutSuffix(strings.TrimSpace(text), "```"); fenced && strings.HasPrefix(text, "```") {
		_, text, _ = strings.Cut(inside, "\n") // a model's Markdown around it
	}
	first, rest, _ := strings.Cut(text, "\n")
	if named, ok := strings.CutPrefix(strings.TrimSuffix(first, "\r"), "sep="); ok && len(named) == 1 {
		text, separators = rest, named
	}
	var records [][]string
	var problem error
	most := -1
	for _, separator := range separators {
		if got, divided, err := split(text, separator); most < 0 || divided > most && 2*divided >= len(got) {
			records, most, problem = got, divided, err
		}
	}
	if problem != nil {
		return nil, refusal.New(refusal.Invalid, "the content is not CSV: %w", problem).
			Then(`Put quotes around a cell that has a separator or a quote, and write that quote as "".`)
	}
	return values(records)
}

// split reads as far as it can, and counts the rows that have several cells.
func split(text string, separator rune) (records [][]string, divided int, err error) {
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.FieldsPerRecord, in.TrimLeadingSpace = separator, -1, separator != '\t'
	for next := 1; len(records) <= maxCells; {
		record, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, divided, err
		}
		line, _ := in.FieldPos(0)
		records = append(append(records, make([][]string, min(line-next, maxCells))...), record) // blank lines are rows too
		next = line + strings.Count(strings.Join(record, ""), "\n") + 1
		divided += min(len(record)-1, 1)
	}
	return records, divided, nil
}

func values(records [][]string) ([][]Value, error) {
	rows, width := make([][]Value, len(records)), 1
	for i, record := range records {
		if width = max(width, len(record)); width > LastColumn || width*len(records) > maxCells {
			return nil, refusal.New(refusal.TooLarge, "a Sheet from CSV has at most %d cells, in %d columns", maxCells, LastColumn).Then("Split it up, or upload it as a file.")
		}
		for j, text := range record {
			if utf8.RuneCountInString(text) > MaxChars {
				return nil, refusal.New(refusal.TooLarge, "%s is longer than the %d characters that a cell holds", CellName(i+1, j+1), MaxChars).Then("Shorten it.")
			}
			rows[i] = append(rows[i], Read(text, false))
		}
	}
	return rows, nil
}
