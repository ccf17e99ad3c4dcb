package main

import (
	"fmt"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

func measureHook(l *lab) {
	r := l.newRepo(100)
	write(r.path(".git/baton/enabled"), "")
	holdClaims(r.agents(1)[0], 1000)
	hook := func(program, event, file string) string {
		command := r.command(program, "hook", "claude")
		command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"bench","cwd":%q,"hook_event_name":%q,"source":"startup",
			"tool_name":"Edit","tool_input":{"file_path":%q,"old_string":"a","new_string":"b"}}`, r.root, event, r.path(file)))
		return output(command)
	}
	hook(l.baton, "SessionStart", "")
	if !strings.Contains(hook(l.baton, "PreToolUse", "held/pkg1/file1.go"), `"deny"`) {
		check(fmt.Errorf("the hook is not enforcing claims"))
	}
	var empty, first, again samples
	for i := range 300 {
		file := fmt.Sprintf("pkg%d/new%d.go", i%100, i)
		empty.time(func() { hook(l.empty, "PreToolUse", file) })
		first.time(func() { hook(l.baton, "PreToolUse", file) })
		again.time(func() { hook(l.baton, "PreToolUse", file) })
	}
	atMost(5, "Edit hook, whole process, 1,000 claims, median", again.median(), "an empty Go program", empty.median())
	atMost(6, "The same, for a file's first edit", first.median(), "an empty Go program", empty.median())
}

func measureDenial(l *lab) {
	r := l.newRepo(1000)
	write(r.path(".git/baton/enabled"), "")
	call(r.agents(1)[0], proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{"pkg*/**"}, Hard: true})
	deny := func(files string) {
		command := r.command(l.baton, "hook", "claude")
		command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"bench","cwd":%q,"hook_event_name":"PreToolUse",
			"tool_name":"Bash","tool_input":{"command":"sed -i s/a/b/ %s"}}`, r.root, files))
		if !strings.Contains(output(command), "hard-claimed") {
			check(fmt.Errorf("the hook did not deny %s", files))
		}
	}
	var one, all samples
	for range 21 {
		one.time(func() { deny("pkg1/file1.go") })
		all.time(func() { deny("pkg*/*.go") })
	}
	atMost(25, "Denying a command over 1,000 files, median", all.median(), "over one file", one.median())
}

func measureClaims(l *lab) {
	type table struct {
		asker          *client.Client
		checks, claims samples
	}
	var few, many table
	for count, t := range map[int]*table{10: &few, 10_000: &many} {
		r := l.newRepo(1)
		holdClaims(r.agents(1)[0], count)
		t.asker = r.dial(call(r.dial(""), proto.OpJoin, proto.JoinRequest{Agent: "asker"}).Session)
	}
	for i := range 2000 {
		file := fmt.Sprintf("held/pkg%d/free%d.go", i%100, i)
		for _, t := range []*table{&few, &many} {
			t.checks.time(func() { call(t.asker, proto.OpCheck, proto.EditRequest{Changes: []proto.Change{{Path: file}}}) })
			t.claims.time(func() {
				call(t.asker, proto.OpClaim, proto.ClaimRequest{Zones: []proto.Zone{proto.Zone(file)}, Hard: true})
			})
			call(t.asker, proto.OpRelease, proto.ReleaseRequest{All: true})
		}
	}
	atMost(2, "Check with 10,000 claims, median", many.checks.median(), "with 10", few.checks.median())
	atMost(2, "Claim with 10,000 claims, median", many.claims.median(), "with 10", few.claims.median())
}
