package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/internal/demo"
	"github.com/baton/baton/cmd/internal/web"
	"github.com/baton/baton/proto"
)

const watchablePace = 1500 * time.Millisecond

type demoOptions struct {
	web  bool
	port int
	pace time.Duration
}

func newDemoCommand(a *app) *cobra.Command {
	var options demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch three scripted agents collide, talk and hand over",
		Long: `Watch three scripted agents collide on a claim, settle it by mail and hand over.
They are real processes with a real broker, in a scratch repository that is removed
afterwards. No model is called, and none of your repositories or settings is used.`,
		Example: `  baton demo
  baton demo --web`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.pace < 0 || options.pace > 10*time.Second {
				return usageError(cmd, "--pace must be between 0s and 10s")
			}
			if options.web && !cmd.Flags().Changed("pace") {
				options.pace = watchablePace
			}
			return runDemo(cmd.Context(), a, options)
		},
	}
	cmd.Flags().BoolVar(&options.web, "web", false, "Play it on the live page, once you have opened that")
	cmd.Flags().IntVar(&options.port, "port", 0, "Serve the page on this `PORT` of 127.0.0.1, in place of a free one")
	cmd.Flags().DurationVar(&options.pace, "pace", 0, "Pause before each step of an agent (with --web, "+watchablePace.String()+")")
	return cmd
}

func newDemoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:     demo.AgentCommand + " PACE",
		Short:   "Play one scripted agent of the demo",
		Example: "  baton " + demo.AgentCommand + " 1s",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var pace proto.Duration
			if err := pace.UnmarshalText([]byte(args[0])); err != nil {
				return err
			}
			return demo.Act(cmd.Context(), pace.Duration)
		},
	}
}

func runDemo(ctx context.Context, a *app, options demoOptions) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	// A reader that goes away, as head does, must not end us before we have cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	say := func(text string) {
		if !a.json {
			if _, err := fmt.Fprintln(a.out, text); err != nil {
				stop()
			}
		}
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	say("Three scripted agents (real processes, no model) share a scratch repository and a real broker.\nThis is the broker's journal:\n")
	stage, err := demo.Open(ctx, demo.Options{Executable: executable, Pace: options.pace, Tell: func(line demo.Line) {
		say(fmt.Sprintf("%6.2fs  %s", line.Elapsed.Seconds(), a.highlight(line)))
	}})
	var result demo.Result
	if err == nil {
		if options.web {
			result, err = playOnPage(ctx, a, stage, options.port)
		} else {
			result, err = playDemo(ctx, a, stage)
		}
		if leftover := stage.Close(); leftover != nil {
			return errors.Join(err, leftover)
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return proto.Errorf(proto.CodeFailed, "the demo was interrupted; its processes and files are gone").
			WithHint("Play it again:  baton demo")
	case err != nil:
		return err
	case !result.OK:
		return exitStatus(1)
	}
	say("\nThe scratch repository is removed. To use Baton in one of your own:  baton init")
	return nil
}

// highlight marks the turns of the story.
func (a *app) highlight(line demo.Line) string {
	switch {
	case line.Kind == proto.ClaimRefused:
		return paint(a.out, red, line.Text)
	case line.Kind == proto.SessionStarted || line.Kind == proto.HandoverAccepted.Event():
		return paint(a.out, bold, line.Text)
	}
	return line.Text
}

func playDemo(ctx context.Context, a *app, stage *demo.Stage) (demo.Result, error) {
	result, err := stage.Play(ctx)
	if err != nil {
		return result, err
	}
	text := "\nChecked with git and the journal:\n"
	for _, check := range result.Checks {
		if check.Passed {
			text += "  ok      " + check.Claim + "\n"
		} else {
			text += "  FAILED  " + check.Claim + ": " + check.Fault + "\n"
		}
	}
	return result, a.print(result, text)
}

// playOnPage waits for an onlooker, and keeps the page up until ctx ends.
func playOnPage(ctx context.Context, a *app, stage *demo.Stage, port int) (demo.Result, error) {
	server, err := web.Listen(ctx, web.Options{Operator: stage.Operator(), Tree: stage.Tree(), Port: port, Env: stage.Env()})
	if err != nil {
		return demo.Result{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx) }()
	if err := a.print(pageAddress{server.URL()}, "The demo starts when you open "+server.URL()); err != nil {
		return demo.Result{}, err
	}
	select {
	case <-server.Opened():
	case err := <-served:
		return demo.Result{}, cmp.Or(err, ctx.Err())
	}
	result, err := playDemo(ctx, a, stage)
	if err != nil {
		return result, err
	}
	a.printToStderr("\nThe page stays up until you press Ctrl-C.")
	return result, <-served
}
