package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

const (
	followWait = time.Minute
	// outputPoll is how often a followed output file is read again.
	outputPoll = 100 * time.Millisecond
)

type logOptions struct {
	request        proto.LogRequest
	kinds          []string
	follow, output bool
}

func newLogCommand(a *app) *cobra.Command {
	var options logOptions
	cmd := &cobra.Command{
		Use:   "log [NAME]",
		Short: "Show the audit record, or what a spawned agent printed",
		Long: `Show the audit record: all of it, or what concerns one agent. With --json it prints one
event a line, bookkeeping included. A TIME is a duration ago (90m, 2d), a date
(2026-03-01), or a date and time (2026-03-01T09:30).`,
		Example: `  baton log --since 1h
  baton log auth --kind claim,mail.sent --follow
  baton log auth --output --follow`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && options.request.Agent != "" {
				return usageError(cmd, "name the agent once: as an argument or with --agent")
			}
			options.request.Agent = cmp.Or(options.request.Agent, proto.Name(optional(args)))
			options.request.Kinds = typed[proto.EventKind](options.kinds)
			if !options.output {
				return runLog(cmd.Context(), a, options)
			}
			if options.request.Agent == "" {
				return usageError(cmd, "--output needs an agent's name")
			}
			return runOutput(cmd.Context(), a, options)
		},
	}
	cmd.Flags().StringVar((*string)(&options.request.Agent), "agent", "", "Keep to what concerns the agent `NAME`")
	cmd.Flags().StringSliceVar(&options.kinds, "kind", nil, "Keep to these `KINDS`, such as mail or claim.refused")
	cmd.Flags().Var(timeValue{&options.request.Since}, "since", "Begin at this time")
	cmd.Flags().Var(timeValue{&options.request.Until}, "until", "End at this time")
	cmd.Flags().BoolVarP(&options.follow, "follow", "f", false, "Keep printing what is new")
	cmd.Flags().BoolVar(&options.output, "output", false, "Show what the agent's spawned sessions printed")
	for _, filter := range []string{"kind", "since", "until"} {
		cmd.MarkFlagsMutuallyExclusive("output", filter)
	}
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	completeFlag(cmd, "agent", completeAnyAgent)
	return cmd
}

func runLog(ctx context.Context, a *app, options logOptions) error {
	c, err := dialFollower(ctx, options.follow)
	if err != nil {
		return err
	}
	defer c.Close()
	for request, found := options.request, false; ; {
		page, err := client.Call(ctx, c, proto.OpLog, request)
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			if err := a.print(event, eventLine(event, len(request.Kinds) > 0)); err != nil {
				return err
			}
		}
		if found = found || len(page.Events) > 0; !page.More && !options.follow {
			if found {
				return nil
			}
			return knownAgent(ctx, c, request.Agent)
		}
		request.After = page.Seq
		if !page.More {
			request.Wait.Duration = followWait
		}
	}
}

// knownAgent tells a misspelt name from an agent with nothing on record.
func knownAgent(ctx context.Context, c *client.Client, typed proto.Name) error {
	if name, _ := proto.ParseName(string(typed)); typed == "" || name == proto.Operator || name == proto.Baton {
		return nil
	}
	_, err := client.Call(ctx, c, proto.OpHistory, proto.HistoryRequest{Agent: typed})
	return err
}

// eventLine is empty for bookkeeping, unless its kind was asked for.
func eventLine(event proto.Event, askedFor bool) string {
	words := event.Text
	if words == "" && !askedFor {
		return ""
	}
	return fmt.Sprintf("%s  %-18s %s", event.At.Local().Format(time.DateTime), event.Kind, cmp.Or(words, string(event.Agent)))
}

func runOutput(ctx context.Context, a *app, options logOptions) error {
	agent, err := proto.ParseName(string(options.request.Agent))
	if err != nil {
		return err
	}
	tree, err := locate()
	if err != nil {
		return err
	}
	file, err := os.Open(tree.OutputFile(agent))
	if errors.Is(err, fs.ErrNotExist) {
		return proto.Errorf(proto.CodeNotFound, "%s has no output: it was not spawned on this machine", agent).
			WithHint("See the agents:  baton status")
	} else if err != nil {
		return err
	}
	defer file.Close()
	if older, err := os.Open(launch.OlderLog(file.Name())); err == nil {
		defer older.Close()
		if err := a.copyLines(ctx, older, false); err != nil {
			return err
		}
	}
	return a.copyLines(ctx, file, options.follow)
}

// maxOutputLine is where a line that never ends is broken.
const maxOutputLine = 64 << 10

func (a *app) copyLines(ctx context.Context, file *os.File, follow bool) error {
	var pending []byte
	chunk := make([]byte, 32<<10)
	for offset := int64(0); ctx.Err() == nil; {
		if info, err := file.Stat(); err == nil && (info.Size() < offset || info.Size()-offset > 2*launch.MaxLogBytes) {
			// It has been rotated, or is about to be.
			offset = max(info.Size()-launch.MaxLogBytes, 0)
		}
		n, err := file.ReadAt(chunk, offset)
		offset += int64(n)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		pending = append(pending, chunk[:n]...)
		whole := bytes.LastIndexByte(pending, '\n') + 1
		if n == 0 && !follow || len(pending)-whole > maxOutputLine {
			whole = len(pending)
		}
		if err := a.printOutput(string(pending[:whole])); err != nil {
			return err
		}
		pending = pending[whole:]
		if n == 0 && !follow {
			return nil
		} else if n == 0 {
			time.Sleep(outputPoll)
		}
	}
	return ctx.Err()
}

// escapeSequence matches a terminal's colours and titles, which would leave
// litter if only their first byte were removed.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))`)
})

func (a *app) printOutput(text string) error {
	if strings.Contains(text, "\x1b") && !a.json {
		text = escapeSequence().ReplaceAllString(text, "")
	}
	if text = note.Mask(text); text != "" && !a.json {
		_, err := fmt.Fprintln(a.out, display.Printable(strings.TrimSuffix(text, "\n")))
		return err
	}
	for line := range strings.Lines(text) {
		if err := a.printJSON(struct {
			Text string `json:"text"`
		}{strings.TrimRight(line, "\r\n")}); err != nil {
			return err
		}
	}
	return nil
}
