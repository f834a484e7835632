package sheets

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	api "google.golang.org/api/sheets/v4"
)

// maxDigits is what a Sheet's numbers hold. A longer one is likelier an id, and stays text.
const maxDigits = 15

// given is one cell of the arguments. The schema calls it a string, as it can
// name only one type, but JSON's numbers, booleans and null are taken too.
type given struct {
	// Set is false for null.
	Set  bool
	Text string
	// Number tells that it came as a JSON number.
	Number bool
}

// UnmarshalJSON takes any JSON value but a list or an object.
func (g *given) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case '[', '{':
		return errors.New("a cell must be text, a number, true, false or null")
	case 'n':
		*g = given{}
	case 't', 'f':
		*g = given{Set: true, Text: strings.ToUpper(string(raw))}
	case '"':
		*g = given{Set: true}
		return json.Unmarshal(raw, &g.Text)
	default:
		*g = given{Set: true, Text: string(raw), Number: true}
	}
	return nil
}

// kind is what a cell will hold. Google is told, and never left to guess from the text.
type kind string

const (
	untouched kind = ""
	blank     kind = "blank"
	text      kind = "text"
	number    kind = "number"
	boolean   kind = "boolean"
	formula   kind = "formula"
	date      kind = "DATE" // these two are Google's names of number formats
	dateTime  kind = "DATE_TIME"
)

// cell is a frozen value.
type cell struct {
	Kind   kind    `json:"k,omitempty"`
	Text   string  `json:"t,omitempty"`
	Number float64 `json:"n,omitempty"`
	// Formatted tells that the cell shows dates already, and so keeps its format.
	Formatted bool `json:"f,omitempty"`
}

var (
	decimalShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`) })
	digitsShape  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?[0-9][0-9.]*$`) })
)

func (g given) typed(formulas bool) cell {
	if !g.Set {
		return cell{}
	}
	if g.Number && strings.ContainsAny(g.Text, ".eE") {
		if n, err := strconv.ParseFloat(g.Text, 64); err == nil {
			return cell{Kind: number, Text: g.Text, Number: n}
		}
	}
	// As in Sheets, an apostrophe keeps text as text. Before a word it is part of the word.
	if rest, ok := strings.CutPrefix(g.Text, "'"); ok && ambiguous(rest) {
		return cell{Kind: text, Text: rest}
	}
	return infer(g.Text, formulas)
}

// ambiguous reports whether a person could take the text for a value of another kind.
func ambiguous(s string) bool {
	return s != "" && (infer(s, true).Kind != text || digitsShape().MatchString(s))
}

// infer makes a number or a date only of what is plainly written as one and loses nothing by it.
func infer(s string, formulas bool) cell {
	switch {
	case s == "":
		return cell{Kind: blank}
	case s == "TRUE" || s == "FALSE":
		return cell{Kind: boolean, Text: s}
	case formulas && len(s) > 1 && s[0] == '=':
		return cell{Kind: formula, Text: s}
	case decimalShape().MatchString(s) && len(strings.TrimLeft(strings.Replace(s, ".", "", 1), "-0")) <= maxDigits:
		n, _ := strconv.ParseFloat(s, 64) // its shape is known
		return cell{Kind: number, Text: s, Number: n}
	}
	if t, err := time.Parse(time.DateOnly, s); err == nil {
		return cell{Kind: date, Text: s, Number: serial(t)}
	}
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, strings.Replace(s, "T", " ", 1)); err == nil {
			return cell{Kind: dateTime, Text: s, Number: serial(t)}
		}
	}
	return cell{Kind: text, Text: s}
}

// serial counts days from 30 December 1899, as Sheets does. It knows no time zone.
func serial(t time.Time) float64 {
	const unixEpoch, day = 25569, 24 * 60 * 60
	return unixEpoch + (float64(t.Unix())+float64(t.Nanosecond())/1e9)/day
}

// needsFormat reports whether the cell would otherwise show a date as a number.
func (c cell) needsFormat() bool { return (c.Kind == date || c.Kind == dateTime) && !c.Formatted }

// shown words the cell for a card.
func (c cell) shown() string {
	if c.Kind == text && ambiguous(c.Text) {
		return c.Text + " (text)"
	}
	return c.Text
}

func (c cell) data() *api.CellData {
	data := &api.CellData{}
	switch c.Kind {
	case text:
		data.UserEnteredValue = &api.ExtendedValue{StringValue: &c.Text}
	case formula:
		data.UserEnteredValue = &api.ExtendedValue{FormulaValue: &c.Text}
	case boolean:
		data.UserEnteredValue = &api.ExtendedValue{BoolValue: new(c.Text == "TRUE")}
	case number, date, dateTime:
		data.UserEnteredValue = &api.ExtendedValue{NumberValue: &c.Number}
	}
	if c.needsFormat() {
		pattern := map[kind]string{date: "yyyy-mm-dd", dateTime: "yyyy-mm-dd hh:mm:ss"}[c.Kind]
		data.UserEnteredFormat = &api.CellFormat{NumberFormat: &api.NumberFormat{Type: string(c.Kind), Pattern: pattern}}
	}
	return data
}
