// Package connect is how the baton binary reaches its broker: as whom it calls,
// and how a broker is started or replaced. It knows nothing of what is asked,
// and leaves it to the broker to decide which session a caller is.
package connect

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

// The variables that point a command at a broker's TCP port.
const (
	EnvURL = "BATON_URL"
	EnvCA  = "BATON_CA"
)

// Command connects as the session of BATON_SESSION or of the enclosing bound
// client, and else as the operator. It starts a broker if none runs, and
// replaces one that is older than this binary.
func Command(ctx context.Context, dir string) (*client.Client, error) {
	if Remote() {
		return dialRemote(ctx)
	}
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	if err := replaceOlder(ctx, tree); err != nil {
		return nil, err
	}
	return dialStarting(ctx, commandOptions(dir))
}

// Existing connects as Command does, but never starts or replaces a broker.
func Existing(ctx context.Context, dir string) (*client.Client, error) {
	if Remote() {
		return dialRemote(ctx)
	}
	return client.Dial(ctx, commandOptions(dir))
}

// Watching connects as Command does, to a broker that runs. It starts one again only
// after a kill, or it would undo every shutdown.
func Watching(ctx context.Context, dir string) (*client.Client, error) {
	if Remote() {
		return dialRemote(ctx)
	}
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	options := commandOptions(dir)
	options.Start = func(ctx context.Context) error {
		// This covers the gap while a newer binary replaces the broker.
		for deadline := time.Now().Add(2 * time.Second); !Answers(tree); {
			if Killed(tree) {
				return Start(ctx, tree)
			} else if time.Now().After(deadline) || !Pause(ctx, lockedRetry) {
				return proto.Errorf(proto.CodeFailed, "the broker has stopped").WithHint("Any command starts it:  baton status")
			}
		}
		return nil
	}
	return client.Dial(ctx, options)
}

// Killed reports whether a broker has died and left its address behind.
func Killed(tree project.Tree) bool {
	address, err := tree.Address()
	if err != nil || launch.Alive(address.Process) {
		return false
	}
	// It may have finished a clean shutdown between those two looks.
	_, err = tree.Address()
	return err == nil
}

// Operator connects as the operator, whatever the environment says, and starts
// a broker if none runs.
func Operator(ctx context.Context, dir string) (*client.Client, error) {
	return dialStarting(ctx, client.Options{Dir: dir, Caller: proto.CallerOperator})
}

// Hook connects as the session that origin resolves to, never as the operator,
// and starts a broker if none runs.
func Hook(ctx context.Context, dir string, origin *proto.Origin) (*client.Client, error) {
	if Remote() {
		return dialRemote(ctx)
	}
	return dialStarting(ctx, client.Options{Dir: dir, Caller: proto.CallerHook, Origin: origin})
}

// Origin holds this process's ancestors and its BATON_SESSION.
func Origin() *proto.Origin {
	origin := &proto.Origin{Token: sessionToken()}
	for ancestor := range launch.Ancestors(os.Getppid()) {
		origin.Ancestors = append(origin.Ancestors, ancestor.Process)
	}
	return origin
}

// Remote reports whether the environment names a broker on a TCP port.
func Remote() bool { return os.Getenv(EnvURL) != "" }

func sessionToken() proto.Token {
	return proto.Token(strings.TrimSpace(os.Getenv(proto.EnvSession)))
}

// CommandOrigin is Origin for a command, which may run in a client's shell.
func CommandOrigin() *proto.Origin {
	origin := Origin()
	for _, client := range clients.All() {
		facts := client.Facts()
		if id := os.Getenv(facts.ConversationVariable); id != "" {
			origin.Client, origin.Conversation = facts.Kind, proto.ConversationID(id)
		}
	}
	return origin
}

func commandOptions(dir string) client.Options {
	options := client.Options{Dir: dir, Caller: proto.CallerOperator, Origin: CommandOrigin()}
	if options.Origin.Token != "" {
		options.Caller = proto.CallerHook
	}
	return options
}

func dialStarting(ctx context.Context, options client.Options) (*client.Client, error) {
	tree, err := project.Locate(options.Dir)
	if err != nil {
		return nil, err
	}
	options.Start = func(ctx context.Context) error { return Start(ctx, tree) }
	// A broker on its way out takes calls and drops them, until its socket has closed.
	const dyingFor, retryEvery = 5 * time.Second, 10 * time.Millisecond
	for deadline := time.Now().Add(dyingFor); ; {
		connection, err := client.Dial(ctx, options)
		if FailedToStart(err) || !proto.HasCode(err, proto.CodeUnavailable) || time.Now().After(deadline) || !Pause(ctx, retryEvery) {
			return connection, err
		}
	}
}

func dialRemote(ctx context.Context) (*client.Client, error) {
	token := sessionToken()
	if token == "" {
		return nil, proto.Errorf(proto.CodeUnauthorized, "%s is set, but %s is not", EnvURL, proto.EnvSession).
			WithHint("Set it to a token made on the broker's machine:  baton token NAME")
	}
	return client.Dial(ctx, client.Options{URL: os.Getenv(EnvURL), CA: os.Getenv(EnvCA), Token: token})
}
