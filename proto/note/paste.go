package note

import (
	"regexp"
	"strings"
	"sync"
)

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// plainMarkup undoes what copying from a page or terminal does to markup: no-break
// spaces among the marks that begin a line, colours around a heading, and
// spaces after the dashes of front matter. The words stay as they are.
func plainMarkup(text string) string {
	rows := strings.Split(text, "\n")
	for i, row := range rows {
		if strings.HasPrefix(row, "\x1b[") {
			if plain := colourCode().ReplaceAllString(row, ""); strings.HasPrefix(plain, "#") {
				row = plain
			}
		}
		if strings.TrimRight(row, " \t") == "---" {
			row = "---"
		}
		if strings.Contains(row, "\u00a0") {
			words := strings.TrimLeft(row, "\u00a0 \t#>-*+.)[]xX0123456789")
			row = strings.ReplaceAll(row[:len(row)-len(words)], "\u00a0", " ") + words
		}
		rows[i] = row
	}
	return strings.Join(rows, "\n")
}
