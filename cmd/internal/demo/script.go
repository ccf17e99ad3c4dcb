package demo

import (
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
)

// The shop that the agents work on.
const (
	routesFile = "routes.txt"
	guideFile  = "docs/guide.md"
	loginFile  = "auth/login.go"
	logoutFile = "auth/logout.go"
	cartFile   = "cart/cart.go"

	routes = "/ home.Show\n"
	guide  = "# The shop\n\n"
	login  = "package auth\n\nfunc Login(user string) { sessions[user] = true }\n"
	// Generation 1 of auth leaves the first half uncommitted, and generation 2 adds the second.
	logoutFirstHalf  = "package auth\n\nvar sessions = map[string]bool{}\n"
	logoutSecondHalf = "\nfunc Logout(user string) { delete(sessions, user) }\n"
	cart             = "package cart\n\nfunc Add(items []string, item string) []string { return append(items, item) }\n"

	loginRoute = "/login auth.Login\n"
	cartRoute  = "/cart cart.Add\n"
	authNews   = "Customers can log in and out."
	cartNews   = "Customers can fill a cart."
)

const handoverNote = `# Log in and out

## Goal
Let customers log in and out.

## Done
Login is committed, with its route.

## In flight
` + "`" + logoutFile + "`" + ` has the table of sessions and is not committed.

## Next step
Add Logout to ` + "`" + logoutFile + "`" + `, commit it and tell docs.

## Not verified
Nothing has been compiled.
`

// part is one agent's lines: a script for each of its generations.
type part struct {
	name        proto.Name
	goal        string
	generations []func(*actor)
}

// parts lists the agents in the order in which they enter.
func parts() []part {
	return []part{
		{"docs", "Describe each feature as it lands.", []func(*actor){writeGuide}},
		{"auth", "Let customers log in and out.", []func(*actor){beginAuth, finishAuth}},
		{"cart", "Let customers fill a cart.", []func(*actor){writeCart}},
	}
}

func writeGuide(a *actor) {
	call(a, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"docs/"}, Why: "writing the guide"})
	for range 2 {
		news := a.receive(proto.KindInfo)
		a.add(guideFile, "- "+news.Body+"\n")
	}
	a.commit("Describe the new features")
	call(a, proto.OpLeave, proto.NoteInput{})
}

func beginAuth(a *actor) {
	call(a, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"auth/", routesFile}, Hard: true, Why: "adding login"})
	a.add(loginFile, login)
	request := a.receive(proto.KindRequest)
	a.add(routesFile, loginRoute)
	a.commit("Add login")
	call(a, proto.OpSend, proto.SendRequest{To: proto.Address(request.From), ReplyTo: request.ID, Body: "My route is committed. Merge agent/auth and the file is yours."})
	call(a, proto.OpRelease, proto.ReleaseRequest{Zones: []proto.Zone{routesFile}})
	a.add(logoutFile, logoutFirstHalf)
	call(a, proto.OpHandover, proto.HandoverRequest{NoteInput: proto.NoteInput{Text: handoverNote}})
}

// finishAuth knows the file to work on only from its brief.
func finishAuth(a *actor) {
	brief := call(a, proto.OpBrief, proto.AgentRequest{})
	_, rest, _ := strings.Cut(brief.NextStep, "`")
	file, _, found := strings.Cut(rest, "`")
	if !found {
		a.fail(fmt.Errorf("the brief's next step names no file: %q", brief.NextStep))
	}
	call(a, proto.OpAccept, proto.AcceptRequest{Restatement: "I will finish " + file})
	a.add(file, logoutSecondHalf)
	a.commit("Add logout")
	call(a, proto.OpSend, proto.SendRequest{To: "docs", Body: authNews})
	call(a, proto.OpLeave, proto.NoteInput{})
}

func writeCart(a *actor) {
	call(a, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"cart/"}, Hard: true, Why: "adding the cart"})
	a.add(cartFile, cart)
	claim := proto.ClaimRequest{Zones: []proto.Zone{routesFile}, Hard: true, Why: "adding a route"}
	holder := a.collide(claim)
	call(a, proto.OpSend, proto.SendRequest{To: proto.Address(holder), Request: true, Body: "I need one line in " + routesFile + ". May I have it next?"})
	claim.Wait.Duration = timeout
	call(a, proto.OpClaim, claim)
	a.receive(proto.KindReply)
	a.git("merge", "agent/"+string(holder))
	a.add(routesFile, cartRoute)
	a.commit("Add the cart")
	call(a, proto.OpSend, proto.SendRequest{To: "docs", Body: cartNews})
	call(a, proto.OpLeave, proto.NoteInput{})
}
