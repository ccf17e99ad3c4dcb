package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const cartSource = `package cart

type Cart struct{}

func (c Cart) Add() { add() }

func (c Cart) Total() { total() }

func Empty() { empty() }
`

// teammate is an agent in a worktree of its own.
type teammate struct {
	*batontest.Repo
	t       *testing.T
	session *client.Client
}

func newTeammate(t *testing.T, r *batontest.Repo, name string) teammate {
	var tree proto.NewWorktreeReply
	r.JSON(&tree, "worktree", "new", name)
	r = r.In(tree.Path)
	token := r.Join(name)
	return teammate{r.As(token), t, r.Dial(token)}
}

// cartTeam is the agents ann and bob in a repository with cart.go and other
// files, given as a path and its content in turn.
func cartTeam(t *testing.T, settings string, files ...string) (r *batontest.Repo, ann, bob teammate) {
	t.Parallel()
	r = batontest.NewRepo(t)
	r.Configure(settings)
	for files = append(files, "cart.go", cartSource); len(files) > 0; files = files[2:] {
		r.Write(files[0], files[1])
	}
	r.Commit("Add the cart")
	return r, newTeammate(t, r, "ann"), newTeammate(t, r, "bob")
}

// stoppedBy announces an edit, and returns the claim that stops it, if any.
func (m teammate) stoppedBy(change proto.Change) proto.Zone {
	_, err := client.Call(m.t.Context(), m.session, proto.OpEdit, proto.EditRequest{Changes: []proto.Change{change}})
	if err == nil {
		return ""
	}
	require.Equal(m.t, proto.CodeClaimed, proto.AsError(err).Code, err)
	return proto.AsError(err).Conflicts[0].Claim.Zone
}

func replacing(path, old, replacement string) proto.Change {
	return proto.Change{Path: path, Replace: []proto.Replacement{{Old: old, New: replacement}}}
}

func TestTwoAgentsHoldTwoFunctionsOfOneFile(t *testing.T) {
	_, ann, bob := cartTeam(t, "")
	const annHolds, bobHolds proto.Zone = "cart.go::Cart.Add", "cart.go::Cart.Total"
	ann.Baton("claim", string(annHolds), "--hard")
	bob.Baton("claim", string(bobHolds), "--hard")
	for _, zone := range []string{"cart.go::Cart.Add", "cart.go::Cart", "cart.go"} {
		assert.Equal(t, 3, bob.Run("claim", zone, "--hard").Code, zone)
	}

	asWindowsSavesIt := "\ufeff" + strings.ReplaceAll(strings.Replace(cartSource, "total()", "sum()", 1), "\n", "\r\n")
	for name, test := range map[string]struct {
		change proto.Change
		want   proto.Zone
	}{
		"its own function":              {replacing("cart.go", "total()", "sum()"), ""},
		"the same, as a new file":       {proto.Change{Path: "cart.go", After: &asWindowsSavesIt}, ""},
		"an unclaimed function":         {replacing("cart.go", "empty()", "clear()"), ""},
		"an import":                     {replacing("cart.go", "package cart\n", "package cart\n\nimport \"fmt\"\n"), ""},
		"the other's function":          {replacing("cart.go", "add()", "put()"), annHolds},
		"deleting it":                   {replacing("cart.go", "func (c Cart) Add() { add() }", ""), annHolds},
		"renaming it":                   {replacing("cart.go", "Add()", "Put()"), annHolds},
		"emptying the file":             {proto.Change{Path: "cart.go", After: new("")}, annHolds},
		"a change of unknown text":      {proto.Change{Path: "cart.go"}, annHolds},
		"a syntax error in its own":     {replacing("cart.go", "total() }", "total( }"), ""},
		"a syntax error in the other's": {replacing("cart.go", "add() }", "add( }"), annHolds},
	} {
		assert.Equal(t, test.want, bob.stoppedBy(test.change), name)
	}
	assert.Empty(t, ann.stoppedBy(replacing("cart.go", "add()", "put()")))
	assert.Equal(t, bobHolds, ann.stoppedBy(replacing("cart.go", "total()", "sum()")))
}

func TestAClassCoversItsMethodsInPython(t *testing.T) {
	if !symbols.TreeSitter {
		t.Skip("this build has no cgo")
	}
	_, ann, bob := cartTeam(t, "", "cart.py", "class Cart:\n    def add(self):\n        one()\n\ndef empty():\n    two()\n")
	ann.Baton("claim", "cart.py::Cart", "--hard")
	assert.EqualValues(t, "cart.py::Cart", bob.stoppedBy(replacing("cart.py", "one()", "three()")))
	assert.Empty(t, bob.stoppedBy(replacing("cart.py", "two()", "three()")))
}

func TestAnUnknownSymbolIsRefusedWithTheNearestNames(t *testing.T) {
	r, ann, _ := cartTeam(t, "")
	for typed, nearest := range map[string]string{"Cart.Totl": "Cart.Total", "Add": "Cart.Add", "empty": "Empty"} {
		result := ann.Run("claim", "README.md", "cart.go::"+typed, "--hard")
		assert.Equal(t, 2, result.Code, typed)
		assert.Contains(t, result.Stderr, nearest)
	}
	assert.Empty(t, r.Status().Claims)
}

func TestAFileThatCannotBeOutlinedIsClaimedWhole(t *testing.T) {
	_, ann, bob := cartTeam(t, "", "cart.rb", "def add; end\ndef total; end\n", "broken.go", "package cart\n\nfnc Add() { total }\n")
	for file, why := range map[string]string{"cart.rb": "language", "broken.go": "syntax error"} {
		var reply proto.ClaimReply
		ann.JSON(&reply, "claim", file+"::Add", "--hard")
		require.Len(t, reply.Claims, 1)
		assert.EqualValues(t, file, reply.Claims[0].Zone)
		said := ann.Baton("claim", file+"::Add", "--hard")
		assert.Contains(t, said, why)
		assert.Contains(t, said, "covers the whole")
		assert.EqualValues(t, file, bob.stoppedBy(replacing(file, "total", "sum")))
	}
}
