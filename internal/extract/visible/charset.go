package visible

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode converts data to UTF-8, once, from the character set that label
// names. A byte order mark outranks the label. Without a usable label, data
// that is not UTF-8 is read as a browser would. Nothing is removed: pass the
// result to [Plain] or [HTML].
func Decode(data []byte, label string) Text {
	var text Text
	switch strings.ToLower(label) {
	case "us-ascii":
		label = "" // what programs write when they did not look
	case "cp932": // these three are mail programs' names, which browsers lack
		label = "shift_jis"
	case "cp936":
		label = "gbk"
	case "cp949":
		label = "euc-kr"
	}
	from, err := htmlindex.Get(label)
	if err != nil || from == encoding.Replacement {
		from = unicode.UTF8
		if !utf8.Valid(data) {
			from, _, _ = charset.DetermineEncoding(data, "")
		}
		if label != "" {
			text.Notes = []string{fmt.Sprintf("The character set %.40q is unknown, so some characters may be wrong.", label)}
		}
	}
	// These decoders never fail: they write U+FFFD for what they cannot read.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(from.NewDecoder()), data)
	text.Text = string(decoded)
	return text
}
