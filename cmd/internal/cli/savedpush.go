package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
)

// pushPlan is what saved push sends, and its JSON.
type pushPlan struct {
	Agent  proto.Name     `json:"agent"`
	Remote string         `json:"remote"`
	Ref    string         `json:"ref"`
	Commit proto.CommitID `json:"commit"`
	// Files are all that change in the commits which the remote is not known to have.
	Files   []string        `json:"files"`
	Skipped []proto.Skipped `json:"skipped"`
	// UserMessages counts those in the session record, which goes to RecordRef.
	UserMessages int    `json:"user_messages"`
	RecordRef    string `json:"record_ref,omitempty"`
	Pushed       bool   `json:"pushed"`
	failure
}

func newSavedPushCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "push NAME [REMOTE]",
		Short: "As the operator, push a parked handover's work, for another machine",
		Long: `Push the commits, uncommitted work and session record of a parked handover to a remote, so that
baton run or baton spawn on another machine can rebuild its worktree. The files are listed
first, untracked ones among them, and nothing is pushed until you agree. No branch changes.`,
		Example:           "  baton saved push auth\n  baton saved push auth origin --yes",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSavedPush(cmd.Context(), a, proto.Name(args[0]), optional(args[1:]), yes)
		},
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "Push without asking")
	return cmd
}

func runSavedPush(ctx context.Context, a *app, name proto.Name, remote string, yes bool) error {
	if err := needLocal("saved push"); err != nil {
		return err
	}
	tree, err := locate()
	if err != nil {
		return err
	}
	brief, err := call(ctx, proto.OpBrief, proto.AgentRequest{Agent: name})
	if err != nil {
		return err
	}
	if err := mayAct(ctx, proto.ActPushSaved); err != nil {
		return err
	}
	dir := cmp.Or(tree.Root, tree.CommonDir)
	p, err := planPush(ctx, dir, brief.Brief, remote)
	if err != nil {
		return err
	}
	if !a.json {
		if err := writeText(a.out, p.contents()); err != nil {
			return err
		}
	}
	if !yes && !a.agrees("Push them? [y/N] ") {
		p.Error = proto.Errorf(proto.CodeRefused, "nothing was pushed").
			WithHint("Once you have read the list:  baton saved push %s %s --yes", p.Agent, display.ShellWord(p.Remote))
		if a.json {
			return cmp.Or[error](a.printJSON(p), exitStatus(p.Error.Code.ExitCode()))
		}
		return p.Error
	}
	if _, err := git.Run(ctx, dir, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", p.Remote, string(p.Commit)+":"+p.Ref); err != nil {
		return err
	}
	if p.RecordRef != "" {
		record, _ := json.Marshal(brief.Record)
		if err := git.PushBlob(ctx, dir, p.Remote, p.RecordRef, record); err != nil {
			return err
		}
	}
	p.Pushed = true
	return a.print(p, fmt.Sprintf("Pushed as %s.\nOn the other machine:  baton run %s -- COMMAND\nWhen it has arrived:   git push %s --delete %s",
		p.Ref, p.Agent, display.ShellWord(p.Remote), strings.TrimSpace(p.Ref+" "+p.RecordRef)))
}

func planPush(ctx context.Context, dir string, brief proto.Brief, remote string) (p pushPlan, err error) {
	status, err := call(ctx, proto.OpStatus, proto.StatusRequest{})
	if err != nil {
		return p, err
	}
	at := slices.IndexFunc(status.Agents, func(agent proto.AgentStatus) bool { return agent.Name == brief.Agent })
	if at < 0 || status.Agents[at].State != proto.AgentParked {
		return p, proto.Errorf(proto.CodeRefused, "%s has no parked handover", brief.Agent).
			WithHint(`Ask it for one:  baton send %s --request "Please hand over with --later"`, brief.Agent)
	}
	var evidence proto.Evidence
	if brief.Note != nil && brief.Note.Evidence != nil {
		evidence = *brief.Note.Evidence
	}
	p.Agent = brief.Agent
	p.Ref, p.Commit = evidence.Pushed(p.Agent)
	if p.UserMessages = len(brief.Record.Messages); p.UserMessages > 0 {
		p.RecordRef = evidence.PushedRecord(p.Agent)
	}
	switch {
	case p.Commit == "" || evidence.Dirty() && evidence.Saved == nil:
		return p, proto.Errorf(proto.CodeRefused, "no copy of %s's work was saved", p.Agent).WithHint("See why:  baton brief %s", p.Agent)
	case !git.CommitExists(ctx, dir, string(p.Commit)):
		return p, proto.Errorf(proto.CodeRefused, "%s's work is not in this repository", p.Agent).
			WithHint("Run this on %s, where it handed over.", status.Agents[at].Host)
	case evidence.Saved != nil:
		p.Skipped = evidence.Saved.Skipped
	}
	if p.Remote, err = chooseRemote(ctx, dir, remote); err != nil {
		return p, err
	}
	// Earlier saves travel with the last, so a file that has been deleted since is listed too.
	names, err := git.Run(ctx, dir, "log", "--format=", "--name-only", "-z", "--no-renames", "--root", "--diff-merges=first-parent",
		string(p.Commit), "--not", "--remotes="+p.Remote, "--")
	p.Files = slices.Compact(slices.Sorted(strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 })))
	return p, err
}

func chooseRemote(ctx context.Context, dir, named string) (string, error) {
	list, err := git.Run(ctx, dir, "remote")
	if err != nil {
		return "", err
	}
	remotes, remote := strings.Fields(list), cmp.Or(named, "origin")
	switch {
	case len(remotes) == 0:
		return "", proto.Errorf(proto.CodeNotFound, "this repository has no remote").WithHint("Add one that both machines reach:  git remote add origin URL")
	case len(remotes) == 1 && named == "":
		return remotes[0], nil
	case !slices.Contains(remotes, remote):
		return "", proto.Errorf(proto.CodeNotFound, "there is no remote %q", remote).WithHint("Name one of %s.", display.List(remotes))
	}
	return remote, nil
}

func (p pushPlan) contents() string {
	lines := []string{fmt.Sprintf("%s's work would put %s on %s:", p.Agent, display.Count(len(p.Files), "changed file"), p.Remote)}
	for _, file := range p.Files {
		lines = append(lines, "  "+display.ShellWord(file))
	}
	if p.UserMessages > 0 {
		lines = append(lines, fmt.Sprintf("Its session record goes too, with %s of yours. Read it:  baton brief %s", display.Count(p.UserMessages, "message"), p.Agent))
	}
	for _, skipped := range p.Skipped {
		lines = append(lines, fmt.Sprintf("%s stays behind: %s.", skipped.Path, skipped.Reason))
	}
	return strings.Join(lines, "\n")
}

// agrees asks the person at the terminal. Where there is none, the answer is no.
func (a *app) agrees(question string) bool {
	if a.json || !isTerminal(a.in) {
		return false
	}
	fmt.Fprint(a.errOut, question)
	answer, _ := bufio.NewReader(a.in).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
