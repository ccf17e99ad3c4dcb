package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/clients/claude"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// hook runs a program as Claude Code runs its hook for an edit of a file's first line.
func (r repo) hook(program, event, file string) string {
	command := r.command(program, "hook", "claude")
	command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"cwd":%[1]q,"hook_event_name":%q,"source":"startup","prompt":"Go on.","last_assistant_message":"Done.",
		"tool_name":"Edit","tool_input":{"file_path":%q,"old_string":"package pkg","new_string":"package mine"}}`, r.root, event, r.path(file)))
	return output(command)
}

func measureHook(l *lab) {
	r := l.newRepo(100)
	r.enableHooks()
	holdClaims(r.agents(1)[0], 1000)
	r.hook(l.baton, "SessionStart", "")
	if !strings.Contains(r.hook(l.baton, "PreToolUse", "held/pkg1/file1.go"), `"deny"`) {
		check(fmt.Errorf("the hook is not enforcing claims"))
	}
	var empty, first, again, after, prompt, stop samples
	for i := range 300 {
		file := fmt.Sprintf("pkg%d/new%d.go", i%100, i)
		empty.time(func() { r.hook(l.empty, "PreToolUse", file) })
		prompt.time(func() { r.hook(l.baton, "UserPromptSubmit", file) })
		first.time(func() { r.hook(l.baton, "PreToolUse", file) })
		again.time(func() { r.hook(l.baton, "PreToolUse", file) })
		after.time(func() { r.hook(l.baton, "PostToolUse", file) })
		stop.time(func() { r.hook(l.baton, "Stop", file) })
	}
	const baseline = "an empty Go program"
	atMost(3.5, "Edit hook, whole process, 1,000 claims, median", again.median(), baseline, empty.median())
	atMost(6, "The same, for a file's first edit", first.median(), baseline, empty.median())
	atMost(4.5, "Hook after a tool call", after.median(), baseline, empty.median())
	atMost(4.5, "Hook at a prompt", prompt.median(), baseline, empty.median())
	atMost(4.5, "Hook at the end of a turn", stop.median(), baseline, empty.median())
}

// withAgent makes a worktree, and starts a client's session in it.
func (r repo) withAgent(name string) repo {
	tree := repo{r.lab, call(r.dial(""), proto.OpWorktreeNew, proto.NewWorktreeRequest{Name: proto.Name(name)}).Path}
	// Bound to no process, it leaves the bench's own commands the operator's.
	binding := proto.Binding{Client: claude.Kind, Conversation: proto.ConversationID(tree.root)}
	hook := must(client.Dial(context.Background(), client.Options{Dir: tree.root, Caller: proto.CallerHook, Origin: &proto.Origin{}}))
	defer hook.Close()
	call(hook, proto.OpClientStart, proto.ClientStartRequest{Binding: binding, Source: proto.SourceStartup})
	return tree
}

func measureContested(l *lab) {
	r := l.newRepo(100)
	r.enableHooks()
	own, other := r.withAgent("own"), r.withAgent("other")
	var contested, alone samples
	for i := range 50 {
		// Each is a file's first edit, and the other side is a moment old.
		shared := fmt.Sprintf("pkg%d/file%[1]d.go", i)
		write(other.path(shared), "package theirs\n")
		contested.time(func() {
			if !strings.Contains(own.hook(l.baton, "PreToolUse", shared), "will conflict") {
				check(fmt.Errorf("the hook missed the conflict in %s", shared))
			}
		})
		alone.time(func() { own.hook(l.baton, "PreToolUse", fmt.Sprintf("pkg%d/file%[1]d.go", 50+i)) })
	}
	atMost(3, "Edit of a contested file, median", contested.median(), "an uncontested one", alone.median())
}

func measureLargeRepository(l *lab) {
	measure := func(files int) (edits, statuses samples) {
		r := l.newRepo(files)
		r.enableHooks()
		var trees []repo
		for i := range 20 {
			trees = append(trees, r.withAgent(fmt.Sprint("tree", i)))
			file := fmt.Sprintf("pkg%d/file%[1]d.go", i)
			trees[i].hook(l.baton, "PreToolUse", file)
			write(trees[i].path(file), "package mine\n")
		}
		for i := range 200 {
			edits.time(func() { trees[i%20].hook(l.baton, "PreToolUse", fmt.Sprintf("pkg%d/file%d.go", i%100, 100+i)) })
			statuses.time(func() { r.run(l.baton, "status") })
			time.Sleep(50 * time.Millisecond) // This spreads the samples over the radar's scans.
		}
		r.run(l.baton, "shutdown")
		return edits, statuses
	}
	fewEdits, fewStatuses := measure(1_000)
	edits, statuses := measure(100_000)
	atMost(1.5, "Edit hook, 100,000 files and 20 worktrees, median", edits.median(), "with 1,000 files", fewEdits.median())
	atMost(1.5, "`status` in the same", statuses.median(), "with 1,000 files", fewStatuses.median())
}

func measureDenial(l *lab) {
	r := l.newRepo(1000)
	r.enableHooks()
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
