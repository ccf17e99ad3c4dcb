package claims_test

import (
	"fmt"
	"log"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
)

func Example() {
	table := claims.NewTable(false)
	table.Put(proto.Claim{Agent: "auth", Zone: "src/auth/", Mode: proto.Hard})

	zone, err := claims.Parse("./src/**/*.go")
	if err != nil {
		log.Fatal(err)
	}
	verdict, err := table.Judge(proto.Waiter{Agent: "lint", Zones: []proto.Zone{zone}, Mode: proto.Hard})
	if err != nil {
		log.Fatal(err)
	}
	for _, blocker := range verdict.Blockers {
		fmt.Printf("%s holds %s, which meets %s at %s\n", blocker.Claim.Agent, blocker.Claim.Zone, blocker.Zone, blocker.Witness)
	}
	// Output: auth holds src/auth/, which meets src/**/*.go at src/auth/x.go
}
