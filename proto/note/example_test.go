package note_test

import (
	"fmt"

	"github.com/baton/baton/proto/note"
)

func Example() {
	doc, err := note.Parse([]byte(`**Goal:** one tax table
**Do this first:** Move the rates into tax.toml, as discussed.
**Not verified:** the Swiss rates
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(doc.NextStep)
	for _, finding := range note.Check(doc, note.Repository{}) {
		fmt.Println(finding.Line, finding.Severity, finding.Rule)
	}
	// Output:
	// Move the rates into tax.toml, as discussed.
	// 2 warning conversation_reference
}
