package symbols_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/baton/baton/claims/symbols"
)

func ExampleChanged() {
	const before = `package shop

type Cart struct{ count int }

func (c *Cart) Add()   { c.count++ }
func (c *Cart) Clear() { c.count = 0 }
`
	after := strings.Replace(before, "c.count++", "c.count += 2", 1)
	names, err := symbols.Changed("cart.go", []byte(before), []byte(after))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names)
	// Output: [Cart.Add]
}
